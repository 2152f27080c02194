# Posts the report of pull-request.yml on a pull request from a fork.
# This job has a write token, so it checks nothing out and runs nothing from the fork.
name: RBAC comment

on:
  workflow_run:
    workflows: [RBAC]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: helm-rbac
          path: ${{ runner.temp }}/helm-rbac
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      # The number comes from GitHub, since the fork decides what is in the artifact.
      - id: pull
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
        run: gh pr view "$HEAD" --json number --jq '"number=\(.number)"' >>"$GITHUB_OUTPUT"
      - id: report
        working-directory: ${{ runner.temp }}/helm-rbac
        run: |
          quiet=false
          if jq --exit-status '.changes.quiet == true' report.json >/dev/null; then quiet=true; fi
          echo "quiet=$quiet" >>"$GITHUB_OUTPUT"
      - uses: marocchino/sticky-pull-request-comment@5770ad5eb8f42dd2c4f34da00c94c5381e49af88 # v3.0.5
        with:
          header: helm-rbac
          number: ${{ steps.pull.outputs.number }}
          path: ${{ runner.temp }}/helm-rbac/report.md
          only_update: ${{ steps.report.outputs.quiet }}
