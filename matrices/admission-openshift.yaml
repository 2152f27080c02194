version: 1
release: demo
namespace: apps
admission:
  platform: openshift
matrix:
  variants:
    failing: {set: {scc: ""}}
    excess: {set: {scc: privileged}}
    passing: {}
    skipped: {set: {scc: "", namespaceOverride: kube-system}}
