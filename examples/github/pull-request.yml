# Comments on each pull request, and keeps code scanning up to date. Replace OWNER.
name: RBAC

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  actions: read # The SARIF upload needs it in a private repository.
  contents: read
  pull-requests: write
  security-events: write

jobs:
  rbac:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: OWNER/helm-rbac@v0.1.0
        id: rbac
        with:
          charts: charts
          sarif: true
      # Only for fork-comment.yml.
      - if: ${{ !cancelled() && steps.rbac.outputs.reports && github.event.pull_request.head.repo.fork }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: helm-rbac
          path: ${{ steps.rbac.outputs.reports }}
