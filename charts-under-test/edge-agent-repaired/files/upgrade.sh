#!/bin/sh
set -eu

echo "Upgrading $RELEASE to the newest chart that matches $VERSIONS"
helm upgrade "$RELEASE" "$CHART" --version "$VERSIONS" --namespace "$NAMESPACE" \
  --reset-then-reuse-values --atomic --timeout 10m
