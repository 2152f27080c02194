version: 1
suppress:
  - {rule: cluster-admin, reason: Reviewed long ago}
