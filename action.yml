name: fieldlock plan
description: Says what a change would do to each Kubernetes object, and fails if it cannot apply or would lose data.
branding:
  icon: lock
  color: purple

inputs:
  base:
    description: >-
      The branch or commit to plan against. By default the pull request's base branch, the merge queue's base, or the
      commit before a push.
    default: ""
  old:
    description: A file or folder to take as OLD, in place of a base. Give `new` with it.
    default: ""
  new:
    description: A file or folder to take as NEW.
    default: ""
  applier:
    description: flux, flux-operator, argocd, helm or kubectl, for objects whose source does not show it.
    default: ""
  fail-on:
    description: replace, reject or never.
    default: replace
  args:
    description: More arguments for `fieldlock plan`, one a line, as in `--policy=policies`. No shell reads them.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .

outputs:
  markdown-file:
    description: The report as a Markdown file, for a pull-request comment.
    value: ${{ steps.plan.outputs.markdown-file }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install fieldlock
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/fieldlock"
        "$RUNNER_TEMP/fieldlock/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    # Inputs reach the script through the environment alone, so that none of them can become code.
    - id: plan
      name: Plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: >-
          ${{ inputs.base || (github.base_ref && format('origin/{0}', github.base_ref))
          || github.event.merge_group.base_sha || github.event.before }}
        OLD: ${{ inputs.old }}
        NEW: ${{ inputs.new }}
        APPLIER: ${{ inputs.applier }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
      run: |
        report="$(mktemp "$RUNNER_TEMP/fieldlock-plan.XXXXXX")"
        echo "markdown-file=$report" >> "$GITHUB_OUTPUT"

        arguments=(--output=github "--markdown-file=$report" "--fail-on=$FAIL_ON")
        if [[ -n "$APPLIER" ]]; then arguments+=("--applier=$APPLIER"); fi
        while read -r argument; do
          if [[ -n "$argument" ]]; then arguments+=("$argument"); fi
        done <<< "$ARGS"
        if [[ -n "$OLD" && -n "$NEW" ]]; then
          arguments+=(-- "$OLD" "$NEW")
        elif [[ -z "$OLD$NEW" && -n "${BASE//0/}" ]]; then
          arguments+=("--git=$BASE")
        else
          echo "::error::Give both old and new, or neither of them and a base: this event has none of its own."
          exit 2
        fi

        status=0
        "$RUNNER_TEMP/fieldlock/bin/fieldlock" plan "${arguments[@]}" || status=$?
        cat "$report" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
