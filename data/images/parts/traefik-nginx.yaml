version: 1
name: traefik-nginx
inputs: [provider, ns]
sources:
  - {repository: traefik/traefik, ref: v3.7.9, paths: [pkg/provider/kubernetes/ingress-nginx]}
rules:
  - use: traefik-backends
    needs: [{verbs: [list, watch], resources: [ingresses], namespace: <ns>}]
  - {versions: ">=3.7", needs: [{verbs: [list, watch], resources: [configmaps], namespace: <ns>}]}
  - whenAny: {provider.publishService: true, provider.publishStatusAddress: true}
    needs: [{verbs: [update], resources: [ingresses/status], namespace: <ns>}]
