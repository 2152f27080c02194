# The legacy format, which is the only one that both Helm 3 and Helm 4 read.
name: rbac
version: 0.1.0
usage: find missing and over-broad RBAC in a chart
description: Compares the permissions that a chart's workloads need with those that it grants, across a values matrix.
command: $HELM_PLUGIN_DIR/.tools/bin/helm-rbac
hooks:
  install: bash "$HELM_PLUGIN_DIR/scripts/install-binary"
  update: bash "$HELM_PLUGIN_DIR/scripts/install-binary"
