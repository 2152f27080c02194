version: 1
name: csi-leader-election
sources:
  - {repository: kubernetes-csi/external-provisioner, ref: v6.2.1, paths: [cmd/csi-provisioner/csi-provisioner.go]}
rules:
  - when: {--leader-election: true}
    because: --leader-election is set
    let:
      lockNamespace: {from: [--leader-election-namespace, $POD_NAMESPACE, pod.namespace]}
      # The Lease is named after the driver, which the sidecar asks at run time.
      lockName: {from: unknown}
    use: lease
