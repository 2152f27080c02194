version: 1
release: demo
namespace: apps
matrix:
  variants:
    failing: {set: {volumePermissions.enabled: true}}
    passing: {set: {volumePermissions.enabled: true, userNamespace: true}}
    skipped: {set: {volumePermissions.enabled: true, level: ""}}
