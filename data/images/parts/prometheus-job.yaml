version: 1
name: prometheus-job
inputs: [job]
sources:
  - {repository: prometheus/prometheus, ref: v3.14.0, paths: [documentation/examples/prometheus-kubernetes.yml]}
rules:
  - each: {discovery: {from: job.kubernetes_sd_configs}}
    because: a scrape job discovers targets by the role <discovery.role>
    use: prometheus-discovery
  - let:
      token: {from: [job.bearer_token_file, job.authorization.credentials_file]}
      path: {from: job.metrics_path, default: /metrics}
    when: {token: ["*/secrets/kubernetes.io/serviceaccount/token"]}
    firstOf:
      - when: {job.relabel_configs.replacement: [/api/v1/nodes/*/proxy/*]}
        because: a scrape job reaches each kubelet through the API server
        needs: [{verbs: [get], resources: [nodes/proxy]}]
      - when: {job.kubernetes_sd_configs.role: [node], job.scheme: [https], path: [/metrics, /metrics/*]}
        unless:
          job.relabel_configs.target_label: [__address__, __metrics_path__]
          job.kubernetes_sd_configs.api_server: true
          job.kubernetes_sd_configs.kubeconfig_file: true
        because: a scrape job shows its token to each kubelet
        needs: [{verbs: [get], resources: [nodes/metrics]}]
      - partial: a scrape job shows the account's token to targets that may check it against RBAC
        tolerates: [{verbs: [get], urls: [<path>]}]
