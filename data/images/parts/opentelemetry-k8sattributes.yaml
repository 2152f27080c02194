version: 1
name: opentelemetry-k8sattributes
inputs: [processor]
sources:
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 017fab2f2c67e1e2dcbb8f68c2a3d84daf7a6606
    paths: [processor/k8sattributesprocessor/internal/kube/client.go]
rules:
  - unless: {processor.passthrough: true}
    let:
      ns: {from: processor.filter.namespace}
      metadata: {from: processor.extract.metadata, default: k8s.deployment.name}
      from: {default: [<processor.extract.labels.from>, <processor.extract.annotations.from>]}
    needs: [{verbs: [list, watch], resources: [pods], namespace: <ns>}]
    rules:
      - firstOf:
          - when: {from: [namespace]}
            needs: [{verbs: [list, watch], resources: [namespaces]}]
          - when: {metadata: [k8s.cluster.uid]}
            needs: [{verbs: [list, watch], resources: [namespaces], name: kube-system}]
      - whenAny: {from: [node], metadata: [k8s.node.uid]}
        needs: [{verbs: [list, watch], resources: [nodes]}]
      - each: {kind: {from: from}}
        when: {kind: [deployment, statefulset, daemonset, job]}
        needs: [{verbs: [list, watch], resources: [<kind>s], namespace: <ns>}]
      - when: {metadata: [k8s.cronjob.uid]}
        needs: [{verbs: [list, watch], resources: [jobs], namespace: <ns>}]
      - versions: ">=0.78"
        firstOf:
          - when: {metadata: [k8s.deployment.uid]}
            needs: &replicasets [{verbs: [list, watch], resources: [replicasets], namespace: <ns>}]
          - when: {metadata: [k8s.deployment.name], processor.extract.deployment_name_from_replicaset: false}
            needs: *replicasets
          # From 0.153 the name of a Deployment is cut from that of its ReplicaSet unless the option says otherwise.
          - versions: "<0.153"
            when: {metadata: [k8s.deployment.name]}
            unless: {processor.extract.deployment_name_from_replicaset: true}
            needs: *replicasets
          - whenAny: {from: [deployment], metadata: [k8s.deployment.name, service.name]}
            tolerates: *replicasets
