version: 1
name: external-dns
images: [external-dns, "*-external-dns"]
commands: [external-dns]
complete: true
checkedUpTo: 0.22.0
otherIdentity: [--kubeconfig, --server, $EXTERNAL_DNS_KUBECONFIG, $EXTERNAL_DNS_SERVER]
sources:
  - repository: kubernetes-sigs/external-dns
    ref: v0.22.0
    paths: [pkg/apis/externaldns/types.go, pkg/events, registry/crd, source]
  - {repository: kubernetes-sigs/external-dns, ref: v0.20.0, paths: [source]}
  - {repository: kubernetes-sigs/external-dns, ref: v0.7.6, paths: [source]}
rules:
  - let:
      ns: {from: [--namespace, $EXTERNAL_DNS_NAMESPACE]}
    rules:
      - each:
          source: {from: [--source, $EXTERNAL_DNS_SOURCE], repeated: true, split: "\n"}
        because: the source <source> is on
        firstOf:
          - when: {source: [service]}
            let:
              types:
                from: [--service-type-filter, $EXTERNAL_DNS_SERVICE_TYPE_FILTER]
                repeated: true
                split: "\n"
                default: NodePort
            needs: [{verbs: [list, watch], resources: [services], namespace: <ns>}]
            rules:
              - versions: "<0.19"
                needs: [{verbs: [list, watch], resources: [pods, nodes], namespace: <ns>}]
              - versions: ">=0.7, <0.18"
                needs: [{verbs: [list, watch], resources: [endpoints], namespace: <ns>}]
              - versions: "=0.18"
                needs: [{verbs: [list, watch], resources: [endpointslices], namespace: <ns>}]
              - versions: ">=0.19"
                when: {types: [NodePort, ClusterIP]}
                needs: [{verbs: [list, watch], resources: [endpointslices, pods], namespace: <ns>}]
              - versions: ">=0.19"
                when: {types: [NodePort]}
                needs: [{verbs: [list, watch], resources: [nodes]}]
          - when: {source: [ingress]}
            firstOf:
              - versions: "<0.10"
                needs: [{verbs: [list, watch], apiGroup: extensions, resources: [ingresses], namespace: <ns>}]
              - needs: [{verbs: [list, watch], resources: [ingresses], namespace: <ns>}]
          - when: {source: [node]}
            needs: [{verbs: [list, watch], resources: [nodes]}]
          - when: {source: [pod]}
            needs: [{verbs: [list, watch], resources: [pods, nodes], namespace: <ns>}]
          - when: {source: [crd]}
            firstOf:
              - versions: ">=0.21"
                needs:
                  - {verbs: [list, watch], apiGroup: externaldns.k8s.io, resources: [dnsendpoints], namespace: <ns>}
                tolerates:
                  - {verbs: [update], apiGroup: externaldns.k8s.io, resources: [dnsendpoints/status], namespace: <ns>}
              - let:
                  group:
                    from: [--crd-source-apiversion, $EXTERNAL_DNS_CRD_SOURCE_APIVERSION]
                    capture: ^([^/]+)/
                    default: externaldns.k8s.io
                  kind: {from: [--crd-source-kind, $EXTERNAL_DNS_CRD_SOURCE_KIND], default: DNSEndpoint}
                needs: [{verbs: [list], apiGroup: <group>, kinds: [<kind>], namespace: <ns>}]
                tolerates: [{verbs: [update], apiGroup: <group>, kinds: [<kind>/status], namespace: <ns>}]
                rules:
                  - versions: ">=0.13.5"
                    whenAny: {--events: true, $EXTERNAL_DNS_EVENTS: true}
                    needs: [{verbs: [watch], apiGroup: <group>, kinds: [<kind>], namespace: <ns>}]
          - when: {source: [gateway-httproute, gateway-grpcroute, gateway-tlsroute, gateway-tcproute, gateway-udproute]}
            let:
              route: {from: source, capture: ^gateway-(.+)}
              gateways: {from: [--gateway-namespace, $EXTERNAL_DNS_GATEWAY_NAMESPACE]}
            needs:
              - {verbs: [list, watch], apiGroup: gateway.networking.k8s.io, resources: [<route>s], namespace: <ns>}
              - verbs: [list, watch]
                apiGroup: gateway.networking.k8s.io
                resources: [gateways]
                namespace: <gateways>
              - {verbs: [list, watch], resources: [namespaces]}
            rules:
              - whenAny: {--gateway-listener-sets: true, $EXTERNAL_DNS_GATEWAY_LISTENER_SETS: true}
                needs: [{verbs: [list, watch], apiGroup: gateway.networking.k8s.io, resources: [listenersets]}]
          - when: {source: [istio-gateway, istio-virtualservice]}
            needs: [{verbs: [list, watch], resources: [services], namespace: <ns>}]
            rules:
              - versions: ">=0.19"
                needs: [{verbs: [list, watch], resources: [ingresses], namespace: <ns>}]
              # Only for a Gateway whose annotation names an Ingress.
              - versions: "<0.19"
                tolerates: [{verbs: [get], resources: [ingresses]}]
              - when: {source: [istio-virtualservice]}
                needs:
                  - {verbs: [list, watch], apiGroup: networking.istio.io, resources: [virtualservices], namespace: <ns>}
              - firstOf:
                  - versions: "<0.16"
                    when: {source: [istio-virtualservice]}
                    needs: [{verbs: [get], apiGroup: networking.istio.io, resources: [gateways], namespace: <ns>}]
                  - versions: ">=0.10, <0.21"
                    when: {source: [istio-gateway]}
                    needs: [{verbs: [list, watch], apiGroup: networking.istio.io, resources: [gateways]}]
                  - needs:
                      - {verbs: [list, watch], apiGroup: networking.istio.io, resources: [gateways], namespace: <ns>}
          - when: {source: [ambassador-host]}
            # A Host whose Service cannot be read gets no record. Its annotation may name any namespace.
            needs:
              - {verbs: [list, watch], apiGroup: getambassador.io, resources: [hosts], namespace: <ns>}
              - {verbs: [get], resources: [services], namespace: <unknown>, name: <unknown>}
            tolerates: [{verbs: [get], resources: [services]}]
          - when: {source: [contour-httpproxy]}
            needs: [{verbs: [list, watch], apiGroup: projectcontour.io, resources: [httpproxies], namespace: <ns>}]
          - when: {source: [contour-ingressroute]}
            let:
              balancer: {from: [--contour-load-balancer, $EXTERNAL_DNS_CONTOUR_LOAD_BALANCER], default: heptio-contour/contour}
              in: {from: balancer, capture: ^(.+)/, default: default}
              name: {from: balancer, capture: '([^/]+)$'}
            needs:
              - {verbs: [list, watch], apiGroup: contour.heptio.com, resources: [ingressroutes], namespace: <ns>}
              - {verbs: [get], resources: [services], namespace: <in>, name: <name>}
          - when: {source: [gloo-proxy]}
            firstOf:
              - versions: ">=0.21"
                needs:
                  - {verbs: [list, watch], resources: [services, ingresses]}
                  - {verbs: [list, watch], apiGroup: gloo.solo.io, resources: [proxies]}
                  - {verbs: [list, watch], apiGroup: gateway.solo.io, resources: [virtualservices, gateways]}
              - let:
                  gloo: {from: [--gloo-namespace, $EXTERNAL_DNS_GLOO_NAMESPACE], repeated: true, default: gloo-system}
                needs:
                  - {verbs: [list], apiGroup: gloo.solo.io, resources: [proxies], namespace: <gloo>}
                  - {verbs: [get], resources: [services], namespace: <gloo>}
                  - {verbs: [get], apiGroup: gateway.solo.io, resources: [virtualservices], namespace: <unknown>}
          - when: {source: [traefik-proxy]}
            let:
              routes: {default: [ingressroutes, ingressroutetcps, ingressrouteudps]}
            rules:
              - unless: {--traefik-disable-new: true, $EXTERNAL_DNS_TRAEFIK_DISABLE_NEW: true}
                needs: [{verbs: [list, watch], apiGroup: traefik.io, resources: [<routes>], namespace: <ns>}]
              - versions: "<0.19"
                unless: {--traefik-disable-legacy: true, $EXTERNAL_DNS_TRAEFIK_DISABLE_LEGACY: true}
                needs: [{verbs: [list, watch], apiGroup: traefik.containo.us, resources: [<routes>], namespace: <ns>}]
              - whenAny: {--traefik-enable-legacy: true, $EXTERNAL_DNS_TRAEFIK_ENABLE_LEGACY: true}
                needs: [{verbs: [list, watch], apiGroup: traefik.containo.us, resources: [<routes>], namespace: <ns>}]
          - when: {source: [openshift-route]}
            needs: [{verbs: [list, watch], apiGroup: route.openshift.io, resources: [routes], namespace: <ns>}]
          - when: {source: [skipper-routegroup]}
            needs: [{verbs: [list], apiGroup: zalando.org, resources: [routegroups], namespace: <ns>}]
          - when: {source: [kong-tcpingress]}
            needs:
              - {verbs: [list, watch], apiGroup: configuration.konghq.com, resources: [tcpingresses], namespace: <ns>}
          - when: {source: [f5-virtualserver]}
            needs: [{verbs: [list, watch], apiGroup: cis.f5.com, resources: [virtualservers], namespace: <ns>}]
          - when: {source: [f5-transportserver]}
            needs: [{verbs: [list, watch], apiGroup: cis.f5.com, resources: [transportservers], namespace: <ns>}]
          - when: {source: [unstructured]}
            rules:
              - each:
                  target: {from: [--unstructured-resource, $EXTERNAL_DNS_UNSTRUCTURED_RESOURCE], repeated: true}
                let:
                  resource: {from: target, capture: '^([^.]+)'}
                  group: {from: target, capture: '^[^.]+\.[^.]+\.(.+)'}
                needs: [{verbs: [list, watch], apiGroup: <group>, resources: [<resource>], namespace: <ns>}]
          - when: {source: [fake, empty, connector, cloudfoundry]}
          - partial: the source <source> is not in its profile
      - whenAny: {--registry: [crd], $EXTERNAL_DNS_REGISTRY: [crd]}
        because: the registry is kept in DNSRecords
        let:
          records: {from: ns, default: default}
        needs:
          - verbs: [get, list, watch, create, update, delete]
            apiGroup: externaldns.k8s.io
            resources: [dnsrecords]
            namespace: <records>
        tolerates:
          - {verbs: [update], apiGroup: externaldns.k8s.io, resources: [dnsrecords/status], namespace: <records>}
      - whenAny: {--events-emit: true, $EXTERNAL_DNS_EVENTS_EMIT: true}
        because: --events-emit is set
        needs: [{verbs: [create], apiGroup: events.k8s.io, resources: [events], namespace: <ns>}]
