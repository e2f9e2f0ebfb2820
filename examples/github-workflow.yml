# Copy this to .github/workflows/asmlint.yml, and replace OWNER and TAG with those of asmlint.
name: asmlint
on: [push, pull_request]

jobs:
  asmlint:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/asmlint@TAG
        with:
          shard: ${{ matrix.shard }}/4
          annotations: "false"
          sarif-file: asmlint.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: asmlint.sarif
          category: asmlint-${{ matrix.shard }}
