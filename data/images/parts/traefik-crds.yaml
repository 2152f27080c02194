version: 1
name: traefik-crds
inputs: [group, ns]
sources:
  - {repository: traefik/traefik, ref: v3.7.9, paths: [pkg/provider/kubernetes/crd/client.go]}
rules:
  - needs:
      - verbs: [list, watch]
        apiGroup: <group>
        resources: [ingressroutes, ingressroutetcps, middlewares, tlsoptions]
        namespace: <ns>
  - versions: ">=2.1"
    needs: [{verbs: [list, watch], apiGroup: <group>, resources: [traefikservices], namespace: <ns>}]
  - versions: ">=2.2"
    needs: [{verbs: [list, watch], apiGroup: <group>, resources: [ingressrouteudps, tlsstores], namespace: <ns>}]
  - versions: ">=2.4"
    needs: [{verbs: [list, watch], apiGroup: <group>, resources: [serverstransports], namespace: <ns>}]
  - versions: ">=2.5"
    needs: [{verbs: [list, watch], apiGroup: <group>, resources: [middlewaretcps], namespace: <ns>}]
  - versions: ">=3"
    needs: [{verbs: [list, watch], apiGroup: <group>, resources: [serverstransporttcps], namespace: <ns>}]
