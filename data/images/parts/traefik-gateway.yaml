version: 1
name: traefik-gateway
inputs: [provider, ns]
sources:
  - {repository: traefik/traefik, ref: v3.7.9, paths: [pkg/provider/kubernetes/gateway/client.go]}
  - {repository: traefik/traefik, ref: v3.2.0, paths: [pkg/provider/kubernetes/gateway/client.go]}
rules:
  - use: traefik-backends
  - versions: "<2.6"
    let:
      group: {default: networking.x-k8s.io}
    needs:
      - {verbs: [list, watch], apiGroup: <group>, resources: [gatewayclasses]}
      - {verbs: [update], apiGroup: <group>, resources: [gatewayclasses/status]}
      - {verbs: [list, watch], apiGroup: <group>, resources: [gateways, httproutes], namespace: <ns>}
      - {verbs: [update], apiGroup: <group>, resources: [gateways/status], namespace: <ns>}
    rules:
      - versions: ">=2.5"
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [tcproutes, tlsroutes], namespace: <ns>}]
  - versions: ">=2.6"
    let:
      group: {default: gateway.networking.k8s.io}
    needs:
      - {verbs: [list, watch], resources: [namespaces]}
      - {verbs: [list, watch], apiGroup: <group>, resources: [gatewayclasses]}
      - {verbs: [update], apiGroup: <group>, resources: [gatewayclasses/status]}
      - {verbs: [list, watch], apiGroup: <group>, resources: [gateways, httproutes], namespace: <ns>}
      - {verbs: [update], apiGroup: <group>, resources: [gateways/status], namespace: <ns>}
    # Routing goes on when the status of a route cannot be written.
    tolerates:
      - verbs: [update]
        apiGroup: <group>
        resources: [httproutes/status, grpcroutes/status, tcproutes/status, tlsroutes/status, backendtlspolicies/status]
        namespace: <ns>
    rules:
      - versions: "<3"
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [tcproutes, tlsroutes], namespace: <ns>}]
      - versions: ">=3"
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [referencegrants], namespace: <ns>}]
      - versions: ">=3.2"
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [grpcroutes], namespace: <ns>}]
      - versions: ">=3.6"
        needs: &backend-tls
          - {verbs: [list, watch], apiGroup: <group>, resources: [backendtlspolicies], namespace: <ns>}
          - {verbs: [list, watch], resources: [configmaps], namespace: <ns>}
      - versions: ">=3.7"
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [tlsroutes], namespace: <ns>}]
      - when: {provider.experimentalChannel: true}
        needs: [{verbs: [list, watch], apiGroup: <group>, resources: [tcproutes, tlsroutes], namespace: <ns>}]
        rules: [{versions: ">=3.2", needs: *backend-tls}]
