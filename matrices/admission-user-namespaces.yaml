version: 1
release: demo
namespace: apps
matrix:
  variants:
    failing: {set: {dashboard.hostUsers: true, policy.action: Audit}}
    passing: {}
    skipped: {set: {dashboard.hostUsers: true, dashboard.legacyStorage: true}}
