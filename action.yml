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
  comment:
    description: Whether to keep the report in one comment on the pull request.
    default: "true"
  name:
    description: Tells this job's comment from others. By default it is the values of the job's matrix.
    default: ""
  token:
    description: Used only for the comment.
    default: ${{ github.token }}
  html:
    description: Whether to attach the HTML report to the run.
    default: "true"
  cache:
    description: Whether to keep pulled charts in the repository's Actions cache.
    default: "true"
  cache-builds:
    description: >-
      Whether to keep the output of kustomize and helm there too. Turn it on only if you trust everyone who can open a
      pull request: a push that changes the workflow can leave a forged build for the next push to be judged by.
    default: "false"

outputs:
  markdown-file:
    description: The report as a Markdown file, for a pull-request comment.
    value: ${{ steps.plan.outputs.markdown-file }}
  html-file:
    description: The report as one HTML page.
    value: ${{ steps.plan.outputs.html-file }}
  status:
    description: passed, incomplete or blocked. It is empty if no plan could be made.
    value: ${{ steps.plan.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install fieldlock
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/fieldlock"
        "$RUNNER_TEMP/fieldlock/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        script='import sys; from fieldlock.inputs.tools import cache_folder; print(cache_folder(sys.argv[1]))'
        for name in charts builds; do
          echo "$name=$("$RUNNER_TEMP/fieldlock/bin/python" -I -c "$script" "$name")" >> "$GITHUB_OUTPUT"
        done

    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.charts }}
        key: fieldlock-charts-${{ github.job }}-${{ strategy.job-index }}-
        restore-keys: fieldlock-charts-

    - if: inputs.cache-builds == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.builds }}
        key: fieldlock-builds-${{ github.job }}-${{ strategy.job-index }}-
        restore-keys: fieldlock-builds-${{ github.job }}-${{ strategy.job-index }}-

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
        HTML: ${{ inputs.html }}
        # A runner that is used again still has the cache folder of other pull requests.
        FIELDLOCK_NO_BUILD_CACHE: ${{ inputs.cache-builds != 'true' && '1' || '' }}
      run: |
        report="$(mktemp "$RUNNER_TEMP/fieldlock-plan.XXXXXX")"
        echo "markdown-file=$report" >> "$GITHUB_OUTPUT"

        arguments=(--output=github "--markdown-file=$report" "--fail-on=$FAIL_ON")
        # The artifact is named after the file, and no two of a run may have one name.
        page="$report.html"
        if [[ "$HTML" == true ]]; then arguments+=("--html-file=$page"); fi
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
        sed -n '2s/^<!-- status: \([a-z]*\) -->$/status=\1/p' "$report" >> "$GITHUB_OUTPUT"
        if [[ -s "$page" ]]; then echo "html-file=$page" >> "$GITHUB_OUTPUT"; fi
        exit "$status"

    # The steps from here on also run when the plan blocks, and none of them changes the job's result.
    - id: upload
      if: ${{ !cancelled() && steps.plan.outputs.html-file }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        path: ${{ steps.plan.outputs.html-file }}
        archive: false

    - id: comment
      name: Comment
      if: >-
        ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number
        && steps.plan.outputs.markdown-file }}
      continue-on-error: true
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        NAME: ${{ inputs.name }}
        MATRIX: ${{ toJSON(matrix) }}
        REPORT: ${{ steps.plan.outputs.markdown-file }}
        PAGE_URL: ${{ steps.upload.outputs.artifact-url }}
      run: |
        "$RUNNER_TEMP/fieldlock/bin/python" -I "$GITHUB_ACTION_PATH/action/comment.py"

    # An entry of the cache cannot be changed, so its key says which charts it holds.
    - id: charts
      name: List the charts
      if: ${{ !cancelled() && inputs.cache == 'true' && steps.install.outputs.charts }}
      continue-on-error: true
      shell: bash
      env:
        CHARTS: ${{ steps.install.outputs.charts }}
      run: |
        if [[ -d "$CHARTS" ]]; then
          echo "digest=$(find "$CHARTS" -type f | sort | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
        fi

    - if: >-
        ${{ !cancelled() && steps.charts.outputs.digest
        && !endsWith(steps.restore.outputs.cache-matched-key, steps.charts.outputs.digest) }}
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.charts }}
        key: fieldlock-charts-${{ github.job }}-${{ strategy.job-index }}-${{ steps.charts.outputs.digest }}

    - if: ${{ !cancelled() && inputs.cache-builds == 'true' && steps.plan.outputs.status }}
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.builds }}
        key: fieldlock-builds-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
