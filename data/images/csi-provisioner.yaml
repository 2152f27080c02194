version: 1
name: csi-provisioner
images: ["*csi-provisioner", external-provisioner]
commands: [csi-provisioner]
# The rest follows from what the driver says it can do, and from StorageClass parameters.
complete: false
checkedUpTo: 6.2.1
otherIdentity: [--kubeconfig, --master, $KUBECONFIG]
sources:
  - repository: kubernetes-csi/external-provisioner
    ref: v6.2.1
    paths:
      - cmd/csi-provisioner/csi-provisioner.go
      - pkg/capacity/capacity.go
      - pkg/controller
      - vendor/sigs.k8s.io/sig-storage-lib-external-provisioner
rules:
  - because: it makes a volume for each claim
    needs:
      - {verbs: [list, watch], resources: [persistentvolumeclaims, persistentvolumes, storageclasses]}
      - {verbs: [create, delete], resources: [persistentvolumes]}
    tolerates:
      - {verbs: [create, patch], resources: [events]}
      - {verbs: [get], resources: [persistentvolumeclaims, persistentvolumes, volumeattributesclasses]}
      - {verbs: [update], resources: [persistentvolumeclaims]}
      - {verbs: [get, list, watch], resources: [nodes, csinodes, volumeattachments]}
      - {verbs: [get, list, watch, update], apiGroup: snapshot.storage.k8s.io, resources: [volumesnapshots]}
      - {verbs: [get], apiGroup: snapshot.storage.k8s.io, resources: [volumesnapshotcontents]}
  - when: {--node-deployment: true}
    unless: {--node-deployment-immediate-binding: false}
    because: with --node-deployment it claims a volume for its node by updating the claim
    needs: [{verbs: [update], resources: [persistentvolumeclaims]}]
  - {versions: ">=2", use: csi-leader-election}
  - let:
      gates: {from: --feature-gates, repeated: true, split: ","}
    rules:
      - because: it keeps a finalizer on each volume to honour its reclaim policy
        firstOf:
          - versions: ">=5"
            unless: {gates: [HonorPVReclaimPolicy=false]}
            needs: [{verbs: [patch], resources: [persistentvolumes]}]
          - versions: "<5"
            when: {gates: [HonorPVReclaimPolicy=true]}
            needs: [{verbs: [update], resources: [persistentvolumes]}]
      - when: {gates: [CrossNamespaceVolumeDataSource=true]}
        because: the CrossNamespaceVolumeDataSource feature is on
        needs: [{verbs: [list, watch], apiGroup: gateway.networking.k8s.io, resources: [referencegrants]}]
  - when: {--enable-capacity: true}
    because: --enable-capacity is set
    let:
      ns: {from: [$NAMESPACE, $POD_NAMESPACE, pod.namespace]}
      level: {from: --capacity-ownerref-level, default: "1"}
    needs: [{verbs: [list, watch, create, update, delete], resources: [csistoragecapacities], namespace: <ns>}]
    rules:
      - unless: {--node-deployment: true}
        needs: [{verbs: [list, watch], resources: [nodes, csinodes]}]
      - unless: {level: ["-1"]}
        needs: [{verbs: [get], resources: [pods], namespace: <ns>, name: <unknown>}]
      - when: {level: ["2"], pod.kind: [Deployment]}
        needs: [{verbs: [get], resources: [replicasets], namespace: <ns>, name: <unknown>}]
