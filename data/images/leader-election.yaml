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
      elects:
        from:
          - --leader-elect
          - --leader-election
          - --leader-election-enabled
          - --enable-leader-election
          - --enable-leader-elect
          - $ENABLE_LEADER_ELECTION
          - $LEADER_ELECT
      lock: {from: [--leader-elect-resource-lock, --leader-election-resource-lock, --leader-election-type]}
      # Without a flag, the program may keep its lock anywhere and under any name.
      ns: {from: [--leader-elect-resource-namespace, --leader-election-namespace, --leader-elect-namespace, unknown]}
    when: {elects: true}
    because: its flags turn leader election on
    firstOf:
      - when: {lock: [leases, configmaps, endpoints]}
        needs: [{verbs: [get, update], resources: [<lock>], namespace: <ns>, name: <unknown>}]
        tolerates: [{verbs: [create], resources: [<lock>], namespace: <ns>}]
        rules: [{when: {lock: [leases]}, needs: [{verbs: [create], resources: [leases], namespace: <ns>}]}]
      - needsOneOf:
          - {verbs: [get, update], resources: [leases], namespace: <ns>, name: <unknown>}
          - {verbs: [get, update], resources: [configmaps], namespace: <ns>, name: <unknown>}
          - {verbs: [get, update], resources: [endpoints], namespace: <ns>, name: <unknown>}
        rules:
          # A chart may ship a ConfigMap or Endpoints lock, which we cannot tell from its other objects.
          - needsOneOf:
              - {verbs: [create], resources: [leases], namespace: <ns>, name: <unknown>}
              - {verbs: [update], resources: [configmaps], namespace: <ns>, name: <unknown>}
              - {verbs: [update], resources: [endpoints], namespace: <ns>, name: <unknown>}
