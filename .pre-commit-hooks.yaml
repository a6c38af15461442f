- id: passdown-leases
  name: no staged file is under another's lease
  description: Runs the `passdown` on your PATH, since that one knows your server and this working copy's leases.
  entry: passdown hook check
  language: system
  # It asks git for the staged files itself, since the framework leaves out deletions and the old name of a rename.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
