version: 1
name: vmagent
# The single-node server scrapes with the same code and the same flag.
images: [vmagent, victoria-metrics]
commands: ["vmagent*", "victoria-metrics*"]
complete: true
checkedUpTo: 1.150.0
sources:
  - repository: VictoriaMetrics/VictoriaMetrics
    ref: v1.150.0
    paths: [lib/promscrape/discovery/kubernetes/api_watcher.go, lib/promscrape/discovery/kubernetes/kubernetes.go]
rules:
  - let:
      config: {from: [--promscrape.config, $VM_promscrape_config, $promscrape_config], read: file}
    use: prometheus-config
