version: 1
name: lease
inputs: [lockNamespace, lockName]
sources:
  - repository: kubernetes-csi/external-provisioner
    ref: v6.2.1
    paths: [vendor/k8s.io/client-go/tools/leaderelection/resourcelock/leaselock.go]
rules:
  - needs:
      - {verbs: [get, update], resources: [leases], namespace: <lockNamespace>, name: <lockName>}
      - {verbs: [create], resources: [leases], namespace: <lockNamespace>}
    tolerates: [{verbs: [create, patch], resources: [events], namespace: <lockNamespace>}]
