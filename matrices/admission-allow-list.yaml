version: 1
release: demo
namespace: apps
matrix:
  variants:
    failing: {set: {list.namespace: apps, list.registries: ["*"]}}
    missing: {set: {list.create: false}}
    cluster-wide: {set: {bot.clusterWide: true}}
    passing: {}
    skipped: {set: {policy.enabled: false, list.namespace: apps, list.registries: ["*"]}}
