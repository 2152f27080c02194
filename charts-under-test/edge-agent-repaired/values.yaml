replicaCount: 1

image:
  repository: registry.example.com/edge/agent
  # Defaults to the chart's appVersion.
  tag: ""

service:
  port: 8080

gpu:
  # Installs the vendor's device plugin, and gives the agent one GPU.
  enabled: false
  vendor: nvidia
  namespace: kube-system
  images:
    nvidia: nvcr.io/nvidia/k8s-device-plugin:v0.17.0
    amd: rocm/k8s-device-plugin:1.31.0.2

autoUpgrade:
  enabled: true
  schedule: "17 3 * * *"
  image: alpine/helm:3.19.0
  chart: oci://registry.example.com/charts/edge-agent
  versions: "^1.4"
