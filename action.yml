name: asmlint
description: Check AMDGPU assembly for hazards, missing waits and barriers, and LDS bank conflicts
branding:
  icon: cpu
  color: red

inputs:
  paths:
    description: Files and folders to check, one to a line
    default: .
  target:
    description: The processor, such as gfx942, in place of the files' own
    default: ""
  config:
    description: A configuration file, in place of the nearest one
    default: ""
  baseline:
    description: A baseline whose findings are not reported
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning or hint)
    default: ""
  shard:
    description: K/N, to check the K-th of N parts of the files
    default: ""
  args:
    description: Further flags, separated by blanks or lines. Quotes and wildcards have no effect
    default: ""
  annotations:
    description: Whether to show findings as annotations (true or false)
    default: "true"
  sarif-file:
    description: Where to write a SARIF log. With annotations too, the files are checked twice
    default: ""
  python:
    description: A Python of version 3.10 or later
    default: python3

# Inputs reach the scripts only as variables, so that none can be run as code.
runs:
  using: composite
  steps:
    - name: Install asmlint
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        "$INPUT_PYTHON" -m venv "$RUNNER_TEMP/asmlint"
        "$RUNNER_TEMP/asmlint/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Run asmlint
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ANNOTATIONS: ${{ inputs.annotations }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        if [[ $INPUT_ANNOTATIONS != true && $INPUT_ANNOTATIONS != false ]]; then
          echo "::error title=asmlint::The input annotations must be true or false"
          exit 2
        fi

        paths=()
        while IFS= read -r path; do
          if [[ -n $path ]]; then paths+=("$path"); fi
        done <<< "$INPUT_PATHS"

        status=0
        check() {
          "$RUNNER_TEMP/asmlint/bin/asmlint" check \
            ${INPUT_TARGET:+"--target=$INPUT_TARGET"} \
            ${INPUT_CONFIG:+"--config=$INPUT_CONFIG"} \
            ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"} \
            ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
            ${INPUT_SHARD:+"--shard=$INPUT_SHARD"} \
            $INPUT_ARGS "$@" -- "${paths[@]}" || status=$(($? > status ? $? : status))
        }

        if [[ -n $INPUT_SARIF_FILE ]]; then
          mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
          check --output-format=sarif "--output-file=$INPUT_SARIF_FILE"
        fi
        if [[ $INPUT_ANNOTATIONS == true ]]; then
          check --output-format=github
        elif [[ -z $INPUT_SARIF_FILE ]]; then
          check
        fi
        exit "$status"
