name: mutate
description: Check that a Go module's tests catch bugs, and mark the lines where they do not.
branding:
  icon: crosshair
  color: red

inputs:
  command:
    description: >-
      "run" or "evidence". "install" only puts mutate on PATH, for a later step.
    default: run
  base:
    description: >-
      The ref to compare with: --since for run, --base for evidence. In a pull
      request it is the target branch. If empty, run takes the whole module.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  args:
    description: >-
      More flags, and packages. Quotes keep words together; nothing is expanded.
    default: ""
  working-directory:
    description: The directory of the module, or one that contains several modules.
    default: .
  cache-key:
    description: Gives each job its own cache of verdicts. If empty, none are kept between runs.
    default: ${{ github.job }}-${{ strategy.job-index }}

# Inputs reach the shell only as environment variables, because a branch's name can contain shell code.
runs:
  using: composite
  steps:
    # Go 1.21 and later can download the Go that builds mutate. An older one cannot even read its go.mod.
    - name: Check the job's Go
      id: go
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        if ! [[ $(cd "$RUNNER_TEMP" && go version) =~ go1\.([0-9]+) ]] || ((BASH_REMATCH[1] < 21)); then
          sed -n 's/^go \([0-9]*\.[0-9]*\).*/install=\1/p' go.mod >> "$GITHUB_OUTPUT"
        fi

    - name: Install a newer Go
      if: steps.go.outputs.install != ''
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.go.outputs.install }}
        cache: false

    - name: Identify this build of mutate
      id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$({ go version; find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat; } | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"

    - name: Restore mutate
      id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/mutate/bin
        key: mutate-program-${{ steps.source.outputs.hash }}

    - name: Install mutate
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        # The job's settings are meant for its own module.
        GOFLAGS: -buildvcs=false
        GOWORK: "off"
        GOTOOLCHAIN: auto
      run: |
        bin=$RUNNER_TEMP/mutate/bin
        [ -x "$bin/mutate" ] || go build -o "$bin/" ./cmd/mutate
        echo "$bin" >> "$GITHUB_PATH"

    - name: Save mutate
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/mutate/bin
        key: mutate-program-${{ steps.source.outputs.hash }}

    - name: Restore verdicts
      id: verdicts
      if: inputs.command != 'install' && inputs.cache-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/mutate/cache
        key: mutate-verdicts-${{ runner.os }}-${{ inputs.cache-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          mutate-verdicts-${{ runner.os }}-${{ inputs.cache-key }}-
          mutate-verdicts-${{ runner.os }}-

    - name: Run mutate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        case $INPUT_COMMAND in
          install) exit 0 ;;
          run) flag=--since ;;
          evidence) flag=--base ;;
          *) echo '::error::command must be run, evidence or install'; exit 2 ;;
        esac
        words=("$INPUT_COMMAND" "--cache=$RUNNER_TEMP/mutate/cache")
        [ -z "$INPUT_BASE" ] || words+=("$flag=$INPUT_BASE")
        # xargs reads quotes as a shell does, and expands nothing.
        lines=$(xargs printf '%s\n' <<< "$INPUT_ARGS") || { echo '::error::args has a quote that is not closed'; exit 2; }
        [ -z "$lines" ] || while IFS= read -r word; do words+=("$word"); done <<< "$lines"
        exec mutate "${words[@]}"

    # This also runs after a failure or a timeout, so that the next run can resume.
    - name: Save verdicts
      if: always() && steps.verdicts.outputs.cache-primary-key != ''
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/mutate/cache
        key: ${{ steps.verdicts.outputs.cache-primary-key }}
