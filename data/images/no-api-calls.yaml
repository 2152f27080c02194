version: 1
name: no-api-calls
# Programs that never call the API server. Shells and base images are in data/programs.yaml.
images:
  - configmap-reload
  - "*prometheus-config-reloader"
  - "*csi-node-driver-registrar"
  - node-driver-registrar
  - livenessprobe
  - "defaultbackend*"
  - alertmanager
  - blackbox-exporter
  - memcached-exporter
  - node-exporter
  - pushgateway
  - redis_exporter
  - statsd-exporter
  - memcached
  - "pause-*"
commands:
  - configmap-reload
  - prometheus-config-reloader
  - csi-node-driver-registrar
  - livenessprobe
  - alertmanager
  - "*_exporter"
  - pushgateway
  - memcached
  - pause
complete: true
