version: 1
name: prometheus
images: [prometheus, "*prometheus-prometheus"]
commands: [prometheus]
complete: true
checkedUpTo: 3.14.0
sources:
  - {repository: prometheus/prometheus, ref: v3.14.0, paths: [Dockerfile, discovery/kubernetes/kubernetes.go]}
rules:
  - let:
      config: {from: --config.file, default: /etc/prometheus/prometheus.yml, read: file}
    use: prometheus-config
