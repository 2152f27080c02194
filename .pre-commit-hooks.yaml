# pre-commit puts the changed files after `args`, which name the folders to look for charts in.
# `types` lets symbolic links through, and `always_run` a commit that only deletes.
- id: helm-rbac
  name: helm-rbac
  description: Finds missing and over-broad RBAC in the changed Helm charts. Builds helm-rbac on first use.
  language: rust
  entry: helm-rbac audit --changed-files
  types: []
  always_run: true
  require_serial: true

- id: helm-rbac-system
  name: helm-rbac
  description: Finds missing and over-broad RBAC in the changed Helm charts. Uses the helm-rbac on PATH.
  language: system
  entry: helm-rbac audit --changed-files
  types: []
  always_run: true
  require_serial: true
