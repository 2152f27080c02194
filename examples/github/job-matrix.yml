# One job, and one comment, for each chart under charts/. Replace OWNER.
name: RBAC per chart

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      charts: ${{ steps.list.outputs.charts }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - id: list
        run: |
          charts=$(jq -cn '$ARGS.positional | map(rtrimstr("/Chart.yaml"))' --args charts/*/Chart.yaml)
          echo "charts=$charts" >>"$GITHUB_OUTPUT"

  rbac:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        chart: ${{ fromJSON(needs.list.outputs.charts) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: OWNER/helm-rbac@v0.1.0
        with:
          charts: ${{ matrix.chart }}
          name: ${{ matrix.chart }}
