version: 1
name: snapshot-controller
images: [snapshot-controller, "*storage-snapshot-controller"]
commands: [snapshot-controller]
# What group snapshots write is left out.
complete: false
checkedUpTo: 8.6.0
otherIdentity: [--kubeconfig]
sources:
  - repository: kubernetes-csi/external-snapshotter
    ref: v8.6.0
    paths: [cmd/snapshot-controller/main.go, pkg/common-controller]
rules:
  - versions: ">=2"
    because: it binds snapshots to their contents
    let:
      group: {default: snapshot.storage.k8s.io}
    needs:
      - {verbs: [list, watch, update], resources: [persistentvolumeclaims]}
      - verbs: [list, watch]
        apiGroup: <group>
        resources: [volumesnapshots, volumesnapshotcontents, volumesnapshotclasses]
      - {verbs: [create, delete], apiGroup: <group>, resources: [volumesnapshotcontents]}
      - {verbs: [get, update], apiGroup: <group>, resources: [volumesnapshots]}
      - {verbs: [update], apiGroup: <group>, resources: [volumesnapshots/status]}
      - {verbs: [get], resources: [persistentvolumes]}
    tolerates: [{verbs: [create, patch], resources: [events]}]
    rules:
      - versions: ">=5"
        needs: [{verbs: [patch], apiGroup: <group>, resources: [volumesnapshots, volumesnapshotcontents]}]
      - {versions: ">=8.2", needs: [{verbs: [list, watch], resources: [persistentvolumes]}]}
      - when: {--enable-distributed-snapshotting: true}
        because: --enable-distributed-snapshotting is set
        needs: [{verbs: [list, watch], resources: [nodes]}]
      - use: csi-leader-election
  - let:
      gates: {from: --feature-gates, repeated: true, split: ","}
    whenAny: {gates: [CSIVolumeGroupSnapshot=true], --enable-volume-group-snapshots: true}
    because: group snapshots are on
    needs:
      - verbs: [list, watch]
        apiGroup: groupsnapshot.storage.k8s.io
        resources: [volumegroupsnapshots, volumegroupsnapshotcontents, volumegroupsnapshotclasses]
