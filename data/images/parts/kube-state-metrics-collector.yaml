version: 1
name: kube-state-metrics-collector
inputs: [resource, namespaces]
sources:
  - repository: kubernetes/kube-state-metrics
    ref: v2.20.0
    paths: [internal/store/builder.go, internal/store/lease.go]
rules:
  - because: a collector for each such resource is on
    firstOf:
      - versions: "<1.6"
        when: {resource: [daemonsets, deployments]}
        needs: [{verbs: [list, watch], apiGroup: extensions, resources: [<resource>], namespace: <namespaces>}]
      - versions: "<1.7"
        when: {resource: [replicasets]}
        needs: [{verbs: [list, watch], apiGroup: extensions, resources: [replicasets], namespace: <namespaces>}]
      - versions: "<2"
        when: {resource: [ingresses]}
        needs: [{verbs: [list, watch], apiGroup: extensions, resources: [ingresses], namespace: <namespaces>}]
      - versions: "<2.7"
        when: {resource: [leases]}
        needs: [{verbs: [list, watch], resources: [leases], namespace: kube-node-lease}]
      - versions: "<2.10"
        when: {resource: [leases]}
        needs: [{verbs: [list, watch], resources: [leases]}]
      - when: {resource: [verticalpodautoscalers]}
        needs: [{verbs: [list, watch], apiGroup: autoscaling.k8s.io, resources: [<resource>], namespace: <namespaces>}]
      - when: {resource: ["*admissionpolicies", "*admissionpolicybindings"]}
        needs: [{verbs: [list, watch], apiGroup: admissionregistration.k8s.io, resources: [<resource>]}]
      # A collector is named after the built-in resource that it lists; any other name leaves the account partial.
      - needs: [{verbs: [list, watch], resources: [<resource>], namespace: <namespaces>}]
