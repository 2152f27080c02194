version: 1
name: prometheus-config
inputs: [config]
sources:
  - {repository: prometheus/prometheus, ref: v3.14.0, paths: [discovery/kubernetes/kubernetes.go]}
rules:
  - each: {job: {from: config.scrape_configs}}
    use: prometheus-job
  - each: {file: {from: config.scrape_config_files, read: file}}
    # Prometheus wraps the jobs of such a file in scrape_configs; vmagent does not.
    rules: [{each: {job: {from: [file.scrape_configs, file]}}, use: prometheus-job}]
  - each: {discovery: {from: config.alerting.alertmanagers.kubernetes_sd_configs}}
    because: it discovers Alertmanagers
    use: prometheus-discovery
