version: 1
name: kube-state-metrics-defaults
inputs: [namespaces]
sources:
  - {repository: kubernetes/kube-state-metrics, ref: v2.20.0, paths: [pkg/options/resource.go]}
rules:
  - each:
      resource:
        default: [certificatesigningrequests, configmaps, cronjobs, daemonsets, deployments, horizontalpodautoscalers,
          ingresses, jobs, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes,
          poddisruptionbudgets, pods, replicasets, replicationcontrollers, resourcequotas, secrets, services,
          statefulsets]
    use: kube-state-metrics-collector
  - {versions: ">=1.7", each: {resource: {default: storageclasses}}, use: kube-state-metrics-collector}
  - versions: ">=1.9"
    each:
      resource:
        default: [mutatingwebhookconfigurations, networkpolicies, validatingwebhookconfigurations, volumeattachments]
    use: kube-state-metrics-collector
  - {versions: ">=2", each: {resource: {default: leases}}, use: kube-state-metrics-collector}
  - {versions: "<2.18", each: {resource: {default: endpoints}}, use: kube-state-metrics-collector}
  - {versions: ">=2.18", each: {resource: {default: endpointslices}}, use: kube-state-metrics-collector}
  - versions: ">=2.20"
    each:
      resource:
        default: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies,
          validatingadmissionpolicybindings]
    use: kube-state-metrics-collector
