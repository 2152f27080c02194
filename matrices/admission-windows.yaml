version: 1
release: demo
namespace: apps
matrix:
  variants:
    failing: {set: {pinToNodes: false, readOnlyRootFilesystem: true, gmsa.spec: payroll}}
    excess: {set: {agent.enabled: true, gmsa.granted: []}}
    passing: {}
    skipped: {set: {os: linux, pinToNodes: false, readOnlyRootFilesystem: true}}
