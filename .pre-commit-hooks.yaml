# A chart is audited whole, so the hooks take chart folders in `args` instead of the changed files.
- id: helm-rbac
  name: helm-rbac
  description: Finds missing and over-broad RBAC in Helm charts. Builds helm-rbac on first use.
  language: rust
  entry: helm-rbac audit
  args: [.]
  files: &chart-files '\.(ya?ml|json|tpl|sh|tgz)$|(^|/)templates/'
  pass_filenames: false
  require_serial: true

- id: helm-rbac-system
  name: helm-rbac
  description: Finds missing and over-broad RBAC in Helm charts. Uses the helm-rbac on PATH.
  language: system
  entry: helm-rbac audit
  args: [.]
  files: *chart-files
  pass_filenames: false
  require_serial: true
