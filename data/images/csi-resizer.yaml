version: 1
name: csi-resizer
images: ["*csi-resizer", external-resizer]
commands: [csi-resizer]
# A volume may name a Secret to expand with.
complete: false
checkedUpTo: 2.2.1
otherIdentity: [--kubeconfig, --master]
sources:
  - repository: kubernetes-csi/external-resizer
    ref: v2.2.1
    paths: [cmd/csi-resizer/main.go, pkg/controller/controller.go, pkg/modifycontroller/controller.go, pkg/util/util.go]
rules:
  - because: it expands volumes
    needs:
      - {verbs: [list, watch], resources: [persistentvolumes, persistentvolumeclaims]}
      - {verbs: [patch], resources: [persistentvolumeclaims/status]}
    tolerates:
      - {verbs: [create, patch], resources: [events]}
      - {verbs: [get], resources: [persistentvolumeclaims]}
      # Only for a driver that can modify volumes.
      - {verbs: [list, watch], resources: [volumeattributesclasses]}
    rules: [{versions: ">=1", needs: [{verbs: [patch], resources: [persistentvolumes]}]}]
  - versions: ">=1"
    unless: {--handle-volume-inuse-error: false}
    because: --handle-volume-inuse-error is not turned off
    needs: [{verbs: [list, watch], resources: [pods]}]
  - let:
      gates: {from: --feature-gates, repeated: true, split: ","}
    when: {gates: [VolumeAttributesClass=true]}
    because: the VolumeAttributesClass feature is turned on
    needs: [{verbs: [list, watch], resources: [volumeattributesclasses]}]
  - use: csi-leader-election
