version: 1
name: fluent-bit-filter
inputs: [plugin]
sources:
  - repository: fluent/fluent-bit
    ref: v5.1.1
    paths: [plugins/filter_kubernetes/kube_meta.c, plugins/filter_kubernetes/kubernetes.c]
rules:
  - when: {plugin.name: [kubernetes]}
    unless: {plugin.dummy_meta: true}
    because: the kubernetes filter is on
    firstOf:
      - when: {plugin.kube_token_command: true}
        partial: the kubernetes filter gets its token from a command
      # A DaemonSet reads the logs of every namespace; anything else may read just its own.
      - when: {pod.kind: [DaemonSet]}
        let:
          ns: {}
        rules: &lookups
          - whenAny: {plugin.namespace_labels: true, plugin.namespace_annotations: true}
            needs: [{verbs: [get], resources: [namespaces], name: <ns>}]
          - when: {plugin.aws_use_pod_association: true}
            partial: the kubernetes filter's AWS pod association is not in its profile
          - unless: {plugin.use_tag_for_meta: true, plugin.namespace_metadata_only: true}
            firstOf:
              - when: {plugin.use_kubelet: true}
                needsOneOf:
                  - {verbs: [get], resources: [nodes/proxy]}
                  - {verbs: [get], resources: [nodes/pods]}
              - needs: [{verbs: [get], resources: [pods], namespace: <ns>}]
      - let:
          ns: {from: unknown}
        rules: *lookups
