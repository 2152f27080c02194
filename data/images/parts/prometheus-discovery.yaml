version: 1
name: prometheus-discovery
inputs: [discovery]
sources:
  - {repository: prometheus/prometheus, ref: v3.14.0, paths: [discovery/kubernetes/kubernetes.go]}
  - repository: VictoriaMetrics/VictoriaMetrics
    ref: v1.150.0
    paths: [lib/promscrape/discovery/kubernetes/api_watcher.go]
rules:
  - firstOf:
      - whenAny: {discovery.api_server: true, discovery.kubeconfig_file: true}
        partial: a scrape job discovers targets with credentials of its own
      - when: {discovery.namespaces.own_namespace: true}
        let:
          ns: {default: [<pod.namespace>, <discovery.namespaces.names>]}
        rules: &roles
          - firstOf:
              - when: {discovery.role: [node, pod, service]}
                needs: [{verbs: [list, watch], resources: [<discovery.role>s], namespace: <ns>}]
              - when: {discovery.role: [endpoints]}
                needs: [{verbs: [list, watch], resources: [endpoints, services, pods], namespace: <ns>}]
              - when: {discovery.role: [endpointslice, endpointslices]}
                needs: [{verbs: [list, watch], resources: [endpointslices, services, pods], namespace: <ns>}]
              # Prometheus itself; the other programs that use these rules have no version 2.
              - versions: ">=2, <2.19"
                when: {discovery.role: [ingress]}
                needs: [{verbs: [list, watch], apiGroup: extensions, resources: [ingresses], namespace: <ns>}]
              - when: {discovery.role: [ingress]}
                needs: [{verbs: [list, watch], resources: [ingresses], namespace: <ns>}]
              - partial: the discovery role <discovery.role> is not in its profile
          - whenAny: {discovery.attach_metadata.namespace: true, --promscrape.kubernetes.attachNamespaceMetadataAll: true}
            unless: {discovery.role: [node], discovery.attach_metadata.namespace: false}
            needs: [{verbs: [list, watch], resources: [namespaces]}]
          - when: {discovery.role: [pod, endpoints, endpointslice, endpointslices]}
            rules:
              - whenAny: {discovery.attach_metadata.node: true, --promscrape.kubernetes.attachNodeMetadataAll: true}
                unless: {discovery.attach_metadata.node: false}
                needs: [{verbs: [list, watch], resources: [nodes]}]
              - when: {discovery.attach_metadata.deployment: true}
                needs: [{verbs: [list, watch], resources: [replicasets], namespace: <ns>}]
              - whenAny: {discovery.attach_metadata.job: true, discovery.attach_metadata.cronjob: true}
                needs: [{verbs: [list, watch], resources: [jobs], namespace: <ns>}]
      - let:
          ns: {from: discovery.namespaces.names}
        rules: *roles
