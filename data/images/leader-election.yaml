version: 1
name: leader-election
images: ["*"]
commands: ["*"]
complete: false
otherIdentity: [--kubeconfig]
sources:
  - repository: kubernetes-csi/external-provisioner
    ref: v6.2.1
    paths: [vendor/k8s.io/client-go/tools/leaderelection/resourcelock]
rules:
  - let:
      elects: {from: [--leader-elect, --leader-election, --enable-leader-election, --enable-leader-elect]}
      lock: {from: [--leader-elect-resource-lock, --leader-election-resource-lock, --leader-election-type]}
      # Without a flag, the program may keep its lock anywhere and under any name.
      ns: {from: [--leader-elect-resource-namespace, --leader-election-namespace, --leader-elect-namespace, unknown]}
    when: {elects: true}
    because: its flags turn leader election on
    firstOf:
      - when: {lock: [leases, configmaps, endpoints]}
        needs: [{verbs: [get, update], resources: [<lock>], namespace: <ns>, name: <unknown>}]
        tolerates: [{verbs: [create], resources: [<lock>], namespace: <ns>}]
      - needsOneOf:
          - {verbs: [get, update], resources: [leases], namespace: <ns>, name: <unknown>}
          - {verbs: [get, update], resources: [configmaps], namespace: <ns>, name: <unknown>}
          - {verbs: [get, update], resources: [endpoints], namespace: <ns>, name: <unknown>}
        tolerates: [{verbs: [create], resources: [leases], namespace: <ns>}]
