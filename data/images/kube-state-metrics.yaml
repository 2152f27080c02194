version: 1
name: kube-state-metrics
images: ["*kube-state-metrics"]
commands: [kube-state-metrics]
complete: true
checkedUpTo: 2.20.0
otherIdentity: [--kubeconfig, --apiserver]
sources:
  - repository: kubernetes/kube-state-metrics
    ref: v2.20.0
    paths:
      - internal/store/builder.go
      - internal/store/lease.go
      - pkg/app/server.go
      - pkg/customresourcestate/config.go
      - pkg/metricshandler/metrics_handler.go
      - pkg/options/options.go
      - pkg/options/resource.go
  - {repository: kubernetes/kube-state-metrics, ref: v1.9.8, paths: [internal/store/ingress.go, pkg/options/options.go]}
rules:
  - let:
      options: {from: --config, read: file}
      namespaces: {from: [options.namespaces, --namespaces, --namespace], repeated: true, split: ","}
      listed: {from: [options.resources, --resources, --collectors], repeated: true, split: ",", keys: true}
      customInline: {from: [options.custom_resource_config, --custom-resource-state-config], read: inline}
      customFile:
        from:
          - options.custom_resource_state_config_file
          - options.custom_resource_config_file
          - --custom-resource-state-config-file
        read: file
      custom: {from: [customInline, customFile]}
    rules:
      - unless: {--custom-resource-state-only: true, options.custom_resources_only: true}
        firstOf:
          - when: {listed: true}
            rules: [{each: {resource: {from: listed}}, use: kube-state-metrics-collector}]
          - use: kube-state-metrics-defaults
      - when: {custom: true}
        because: custom resource state metrics are configured
        rules:
          - versions: ">=2.9"
            needs: [{verbs: [list, watch], resources: [customresourcedefinitions]}]
          - each: {entry: {from: custom.spec.resources}}
            let:
              wildcard: {from: entry.groupVersionKind.kind, capture: '(\*)'}
            firstOf:
              - when: {wildcard: true}
                partial: custom resources are selected by a wildcard
              - when: {entry.resourcePlural: true}
                needs:
                  - verbs: [list, watch]
                    apiGroup: <entry.groupVersionKind.group>
                    resources: [<entry.resourcePlural>]
                    namespace: <namespaces>
              - needs:
                  - verbs: [list, watch]
                    apiGroup: <entry.groupVersionKind.group>
                    kinds: [<entry.groupVersionKind.kind>]
                    namespace: <namespaces>
      - let:
          shardNamespace: {from: [options.namespace, --pod-namespace]}
        when: {shardNamespace: true}
        # The pod's name is only known at run time, so its namespace stands for both flags.
        whenAny: {--pod-namespace: true, options.pod: true}
        because: automatic sharding reads the pod and its StatefulSet
        needs:
          - {verbs: [get], resources: [pods], namespace: <shardNamespace>, name: <unknown>}
          - {verbs: [get, list, watch], resources: [statefulsets], namespace: <shardNamespace>, name: <pod.owner>}
      - whenAny: {--auth-filter: true, options.auth_filter: true}
        because: --auth-filter checks every scrape with the API server
        needs: [{verbs: [create], resources: [tokenreviews, subjectaccessreviews]}]
