# Copy this job into .gitlab-ci.yml, and replace the address and tag with those of asmlint.
asmlint:
  image: python:3.12
  variables:
    ASMLINT: git+https://example.com/OWNER/asmlint@TAG
  script:
    - pip install "$ASMLINT"
    - asmlint check --output-format gitlab --output-file asmlint.json
      --shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" .
  # For a large tree, spread the files over several jobs:
  # parallel: 4
  artifacts:
    when: always
    reports:
      codequality: asmlint.json
