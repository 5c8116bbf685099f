name: shiphold
description: Gate an AI agent against the base commit, and keep one comment on the pull request.

inputs:
  suites:
    description: Suite files, separated by spaces or lines. Quote a path that has a space.
    required: true
  key:
    description: Names the comment, the cache and the artifact. Give each job its own.
    default: gate
  command:
    description: "`gate` compares with the base commit. `run` applies only absolute bounds."
    default: gate
  against:
    description: >-
      The baseline's commit, tag or branch, if not the base of the event.
      `none` compares each suite's own variants, such as two URLs.
    default: ""
  max-agent-calls:
    description: The cap on each suite's agent calls, in place of its own. A rerun may raise it.
    default: ""
  calls-per-rerun:
    description: What a rerun of the job adds to the cap, where the cap ended the run.
    default: ""
  max-repeats:
    description: The ceiling on rounds, in place of each suite's own. A rerun may raise it.
    default: ""
  args:
    description: Further options for shiphold, such as `--layer golden --fail-on block`.
    default: ""
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  token:
    description: Fetches the base and writes the comment. The step that runs the agent is not given it.
    default: ${{ github.token }}
  upload:
    description: "`results`, `raw` to add all that the agent said, or `none`."
    default: results
  install:
    description: >-
      The path or URL that pip installs shiphold from, or `false` if the job has installed it.
      By default, this Action's own repository.
    default: ""

outputs:
  status:
    description: 0 ship or done, 1 shiphold failed, 2 bad input, 3 block, 4 hold.
    value: ${{ steps.measure.outputs.status }}
  reports:
    description: The folder with result.md and junit.xml.
    value: ${{ steps.prepare.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install shiphold
      if: inputs.install != 'false'
      shell: bash
      env:
        SOURCE: ${{ inputs.install }}
      run: |
        if [[ -z $SOURCE && -f $GITHUB_ACTION_PATH/pyproject.toml ]]; then
          SOURCE=$GITHUB_ACTION_PATH
        fi
        # A bare name would install whatever someone else has published under it.
        if [[ $SOURCE != */* ]]; then
          echo "::error::Set the input 'install' to a path or URL of shiphold, not to a name."
          exit 2
        fi
        python -m pip install --quiet -- "$SOURCE"

    - name: Fetch the base
      id: prepare
      shell: bash
      env:
        SHIPHOLD_SUITES: ${{ inputs.suites }}
        SHIPHOLD_KEY: ${{ inputs.key }}
        SHIPHOLD_COMMAND: ${{ inputs.command }}
        SHIPHOLD_AGAINST: ${{ inputs.against }}
        SHIPHOLD_ARGS: ${{ inputs.args }}
        SHIPHOLD_COMMENT: ${{ inputs.comment }}
        SHIPHOLD_TOKEN: ${{ inputs.token }}
      run: shiphold action prepare

    - name: Restore earlier trials
      uses: actions/cache/restore@v5
      with:
        path: .shiphold/runs
        key: ${{ steps.prepare.outputs.same-evidence }}
        restore-keys: ${{ steps.prepare.outputs.same-base }}

    - name: Measure
      id: measure
      shell: bash
      env:
        SHIPHOLD_SUITES: ${{ inputs.suites }}
        SHIPHOLD_KEY: ${{ inputs.key }}
        SHIPHOLD_COMMAND: ${{ inputs.command }}
        SHIPHOLD_AGAINST: ${{ steps.prepare.outputs.base }}
        SHIPHOLD_ARGS: ${{ inputs.args }}
        SHIPHOLD_MAX_AGENT_CALLS: ${{ inputs.max-agent-calls }}
        SHIPHOLD_CALLS_PER_RERUN: ${{ inputs.calls-per-rerun }}
        SHIPHOLD_MAX_REPEATS: ${{ inputs.max-repeats }}
      run: exec shiphold action measure

    - name: Save the trials
      if: always() && steps.prepare.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: .shiphold/runs
        key: ${{ steps.prepare.outputs.this-attempt }}

    - name: Write the comment and the summary
      if: always() && steps.prepare.outcome != 'skipped'
      shell: bash
      env:
        SHIPHOLD_KEY: ${{ inputs.key }}
        SHIPHOLD_COMMENT: ${{ inputs.comment }}
        SHIPHOLD_UPLOAD: ${{ inputs.upload }}
        SHIPHOLD_TOKEN: ${{ inputs.token }}
        SHIPHOLD_STATUS: ${{ steps.measure.outputs.status }}
        SHIPHOLD_RUNS: ${{ steps.prepare.outputs.runs }}
      run: shiphold action publish

    - name: Upload the results
      if: always() && steps.prepare.outcome == 'success' && inputs.upload != 'none'
      continue-on-error: true # it refuses to run on Gitea and on GitHub Enterprise Server
      uses: actions/upload-artifact@v6
      with:
        name: shiphold-${{ inputs.key }}-${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.reports }}
        include-hidden-files: true

    - name: Exit as the gate did
      shell: bash
      env:
        STATUS: ${{ steps.measure.outputs.status }}
      run: exit "${STATUS:-1}"
