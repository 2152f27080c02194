version: 1
name: fluent-bit
images: [fluent-bit, "*fluent-fluent-bit"]
commands: [fluent-bit]
complete: true
checkedUpTo: 5.1.1
sources:
  - repository: fluent/fluent-bit
    ref: v5.1.1
    paths: [dockerfiles/Dockerfile, plugins/filter_kubernetes, plugins/in_kubernetes_events]
rules:
  - let:
      config: {from: [--config, -c], default: /fluent-bit/etc/fluent-bit.conf, read: file}
    rules:
      - when: {config.includes: true}
        partial: its YAML configuration includes other files
      - whenAny: {--filter: true, -F: true, --input: true, -i: true}
        partial: plugins are configured on its command line
      - each: {plugin: {from: [config.filter, config.pipeline.filters]}}
        use: fluent-bit-filter
      - each: {plugin: {from: config.pipeline.*.processors.logs}}
        use: fluent-bit-filter
      - each: {plugin: {from: [config.input, config.pipeline.inputs]}}
        rules:
          - when: {plugin.name: [kubernetes_events]}
            because: the kubernetes_events input is on
            needs: [{verbs: [list], resources: [events], namespace: <plugin.kube_namespace>}]
            rules:
              - versions: ">=3.1"
                needs: [{verbs: [watch], resources: [events], namespace: <plugin.kube_namespace>}]
          - when: {plugin.bearer_token_file: true}
            partial: an input shows a token to targets that may check it against RBAC
