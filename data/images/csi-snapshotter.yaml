version: 1
name: csi-snapshotter
images: ["*csi-snapshotter"]
commands: [csi-snapshotter]
# A snapshot class may name a Secret.
complete: false
checkedUpTo: 8.6.0
otherIdentity: [--kubeconfig]
sources:
  - repository: kubernetes-csi/external-snapshotter
    ref: v8.6.0
    paths: [cmd/csi-snapshotter/main.go, pkg/features, pkg/sidecar-controller]
rules:
  - versions: ">=2"
    because: it takes snapshots
    let:
      group: {default: snapshot.storage.k8s.io}
    needs:
      - {verbs: [list, watch], apiGroup: <group>, resources: [volumesnapshotcontents, volumesnapshotclasses]}
      - {verbs: [get], apiGroup: <group>, resources: [volumesnapshotcontents]}
      - {verbs: [update], apiGroup: <group>, resources: [volumesnapshotcontents/status]}
    tolerates:
      - {verbs: [create, patch], resources: [events]}
      - {verbs: [patch], apiGroup: <group>, resources: [volumesnapshotcontents/status]}
    rules:
      - {versions: "<6.3.3", needs: [{verbs: [update], apiGroup: <group>, resources: [volumesnapshotcontents]}]}
      - {versions: ">=5", needs: [{verbs: [patch], apiGroup: <group>, resources: [volumesnapshotcontents]}]}
      - {versions: ">=8", needs: [{verbs: [patch], apiGroup: <group>, resources: [volumesnapshotcontents/status]}]}
      - use: csi-leader-election
  - let:
      gates: {from: --feature-gates, repeated: true, split: ","}
      group: {default: groupsnapshot.storage.k8s.io}
    whenAny: {gates: [CSIVolumeGroupSnapshot=true], --enable-volume-group-snapshots: true}
    because: group snapshots are on
    needs:
      - {verbs: [list, watch], apiGroup: <group>, resources: [volumegroupsnapshotcontents, volumegroupsnapshotclasses]}
      - {verbs: [get, patch], apiGroup: <group>, resources: [volumegroupsnapshotcontents]}
      - {verbs: [update], apiGroup: <group>, resources: [volumegroupsnapshotcontents/status]}
    # This one only records an error.
    tolerates: [{verbs: [patch], apiGroup: <group>, resources: [volumegroupsnapshotcontents/status]}]
