- id: fieldlock
  name: fieldlock plan
  description: Fails a commit whose Kubernetes changes cannot apply or would lose data.
  entry: fieldlock plan --staged
  args: [--git, HEAD]
  language: python
  pass_filenames: false
  # pre-commit leaves deleted files out when it matches, and a deletion is what can lose data.
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
