version: 1
name: csi-health-monitor
images: ["*csi-external-health-monitor-controller"]
commands: [csi-external-health-monitor-controller]
complete: true
checkedUpTo: 0.18.0
otherIdentity: [--kubeconfig]
sources:
  - repository: kubernetes-csi/external-health-monitor
    ref: c7afb1b8a503ac1d62ce8f67373fe17c62d59874
    paths: [cmd, pkg/controller, pkg/csi-handler/pv_checker.go]
rules:
  - because: it reports the health of volumes as events on their claims
    needs:
      - {verbs: [list, watch], resources: [persistentvolumes, persistentvolumeclaims, events]}
      - {verbs: [create], resources: [events]}
    tolerates:
      - {verbs: [patch], resources: [events]}
      - {verbs: [get], resources: [persistentvolumeclaims]}
  - when: {--enable-node-watcher: true}
    because: --enable-node-watcher is set
    needs: [{verbs: [list, watch], resources: [nodes, pods]}]
  - use: csi-leader-election
