version: 1
name: csi-attacher
images: ["*csi-attacher", external-attacher]
commands: [csi-attacher]
# A volume may name a Secret to attach with.
complete: false
checkedUpTo: 4.12.0
otherIdentity: [--kubeconfig]
sources:
  - {repository: kubernetes-csi/external-attacher, ref: v4.12.0, paths: [cmd/csi-attacher/main.go, pkg/controller]}
rules:
  - because: it attaches volumes to nodes
    needs: [{verbs: [list, watch], resources: [volumeattachments, persistentvolumes]}]
    # Only for a driver that attaches through its controller service.
    tolerates:
      - {verbs: [list, watch], resources: [csinodes]}
      - {verbs: [patch], resources: [persistentvolumes, volumeattachments]}
    firstOf:
      - {versions: "<2", needs: [{verbs: [update], resources: [volumeattachments]}]}
      - {versions: "<3", needs: [{verbs: [patch], resources: [volumeattachments]}]}
      - needs: [{verbs: [patch], resources: [volumeattachments/status]}]
  - {versions: ">=2", use: csi-leader-election}
