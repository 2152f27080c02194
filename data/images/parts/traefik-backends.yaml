version: 1
name: traefik-backends
inputs: [ns]
sources:
  - {repository: traefik/traefik, ref: v3.7.9, paths: [pkg/provider/kubernetes/ingress/client.go]}
rules:
  - needs: [{verbs: [list, watch], resources: [services, secrets], namespace: <ns>}]
  - {versions: "<3.1", needs: [{verbs: [list, watch], resources: [endpoints], namespace: <ns>}]}
  - {versions: ">=3.1", needs: [{verbs: [list, watch], resources: [endpointslices], namespace: <ns>}]}
