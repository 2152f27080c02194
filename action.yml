name: helm-rbac
description: Finds missing and over-broad RBAC in Helm charts, and comments on what a pull request changes.
branding:
  icon: shield
  color: blue

inputs:
  charts:
    description: Charts, folders that hold charts, or rendered manifests, one per line.
    default: .
  base:
    description: >-
      The git ref to compare with, so that only new findings fail. By default it is the target of a pull request, the base of
      a merge queue's group, or the commit before a push. Empty audits the charts as they are.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.merge_group.base_sha || github.event.before }}
  fail-on:
    description: The least severity that fails the step (critical, high, medium, low or info), or never.
    default: high
  fetch:
    description: Whether Helm may download the charts' dependencies.
    default: "true"
  allow-repositories:
    description: Repositories that a change may start to take dependencies from, one per line. '*' allows any.
    default: ""
  no-new-suppressions:
    description: Whether to count only the suppressions that the base has.
    default: "false"
  args:
    description: Further options for helm-rbac. Quotes group words; nothing is expanded.
    default: ""
  comment:
    description: Whether to keep one comment on the pull request up to date. Needs write access to pull-requests.
    default: "true"
  sarif:
    description: Whether to upload the findings to code scanning. Needs write access to security-events, and in a private repository read access to actions.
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
  quiet:
    description: Whether the change gives a reviewer nothing to look at.
    value: ${{ steps.audit.outputs.quiet }}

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
        BEFORE: ${{ github.event.before }}
        FAIL_ON: ${{ inputs.fail-on }}
        FETCH: ${{ inputs.fetch }}
        ALLOW_REPOSITORIES: ${{ inputs.allow-repositories }}
        NO_NEW_SUPPRESSIONS: ${{ inputs.no-new-suppressions }}
        SARIF: ${{ inputs.sarif }}
        ARGS: ${{ inputs.args }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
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
        # With nothing to say there is no new comment, but an earlier one must not go on showing its verdict.
        only_update: ${{ steps.audit.outputs.quiet }}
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
