name: helm-rbac
description: Finds missing and over-broad RBAC in Helm charts, and comments on what a pull request changes.
branding:
  icon: shield
  color: blue

inputs:
  charts:
    description: Charts, or folders that hold charts, one per line.
    default: .
  base:
    description: The git ref to compare with, so that only new findings fail. Empty audits the charts as they are.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) }}
  fail-on:
    description: The least severity that fails the step (critical, high, medium, low or info), or never.
    default: high
  args:
    description: Further options for helm-rbac. Quotes group words; nothing is expanded.
    default: ""
  comment:
    description: Whether to keep one comment on the pull request up to date. Needs write access to pull-requests.
    default: "true"
  sarif:
    description: Whether to upload the findings to code scanning. Needs write access to security-events.
    default: "false"
  name:
    description: Tells this step's comment and SARIF upload from those of other steps or matrix jobs.
    default: helm-rbac
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for nothing at the threshold, 1 for findings at it, 2 when the charts could not be audited.
    value: ${{ steps.audit.outputs.exit-code }}
  reports:
    description: The folder that holds report.md, report.json and report.sarif.
    value: ${{ steps.audit.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install helm-rbac
      shell: bash
      env:
        HELM_RBAC_REPOSITORY: ${{ github.action_repository && format('{0}/{1}', github.server_url, github.action_repository) }}
      run: '"$GITHUB_ACTION_PATH/scripts/install-binary"'

    - name: Audit
      id: audit
      shell: bash
      env:
        CHARTS: ${{ inputs.charts }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/scripts/run-action"'

    # A fork's token cannot write. There, and wherever posting fails, the job summary has the same text.
    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository
      continue-on-error: true
      uses: marocchino/sticky-pull-request-comment@5770ad5eb8f42dd2c4f34da00c94c5381e49af88 # v3.0.5
      with:
        header: ${{ inputs.name }}
        path: ${{ steps.audit.outputs.reports }}/report.md
        skip_unchanged: true
        GITHUB_TOKEN: ${{ inputs.token }}

    # The upload of an incomplete audit would close alerts that still hold.
    - name: Upload to code scanning
      if: inputs.sarif == 'true' && (steps.audit.outputs.exit-code == '0' || steps.audit.outputs.exit-code == '1')
      uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
      with:
        sarif_file: ${{ steps.audit.outputs.reports }}/report.sarif
        category: ${{ inputs.name }}

    - name: Pass or fail
      shell: bash
      env:
        EXIT_CODE: ${{ steps.audit.outputs.exit-code }}
      run: exit "$EXIT_CODE"
