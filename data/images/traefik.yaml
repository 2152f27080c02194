version: 1
name: traefik
images: [traefik, "*-library-traefik"]
commands: [traefik, entrypoint.sh]
complete: true
checkedUpTo: 3.7.9
sources:
  - repository: traefik/traefik
    ref: v3.7.9
    paths: [cmd/traefik/traefik.go, pkg/cli/loader_file.go, pkg/provider/kubernetes, pkg/types/k8sdetector.go]
  - {repository: traefik/traefik, ref: v2.11.24, paths: [pkg/config/static/static_config.go, pkg/provider/kubernetes]}
rules:
  - versions: "<2"
    partial: Traefik 1 is not in its profile
  - versions: ">=2"
    let:
      named: {from: --configfile, read: file}
      found:
        default: [/etc/traefik/traefik.toml, /etc/traefik/traefik.yaml, /etc/traefik/traefik.yml]
        read: file-if-mounted
      # Only the first of file, flags and environment that is present counts.
      static: {from: [named, found, --*, $TRAEFIK_*]}
    rules:
      - when: {static.hub: true}
        partial: Traefik Hub is not in its profile
      - whenAny: {static.tracing.otlp: true, static.metrics.otlp: true, static.log.otlp: true, static.accesslog.otlp: true}
        tolerates: [{verbs: [get], resources: [pods], namespace: <pod.namespace>}]
      - each: {provider: {from: static.providers.kubernetesIngress}}
        when: {provider: true}
        because: the Ingress provider is on
        let:
          ns: {from: provider.namespaces, split: ","}
        use: traefik-backends
        rules:
          - firstOf:
              - versions: "<2.5"
                needs: [{verbs: [list, watch], apiGroup: extensions, resources: [ingresses], namespace: <ns>}]
              - needs: [{verbs: [list, watch], resources: [ingresses], namespace: <ns>}]
          - when: {provider.ingressEndpoint: true}
            because: the Ingress provider publishes its address
            firstOf:
              - versions: "<2.5"
                needs: [{verbs: [update], apiGroup: extensions, resources: [ingresses/status], namespace: <ns>}]
              - needs: [{verbs: [update], resources: [ingresses/status], namespace: <ns>}]
          - versions: ">=2.3, <3.1.2"
            unless: {provider.disableIngressClassLookup: true}
            needs: [{verbs: [list, watch], resources: [ingressclasses]}]
            rules: [{versions: ">=3.1", needs: [{verbs: [list, watch], resources: [nodes]}]}]
          - versions: ">=3.1.2"
            unless: {provider.disableClusterScopeResources: true}
            needs: [{verbs: [list, watch], resources: [ingressclasses, nodes]}]
      - each: {provider: {from: static.providers.kubernetesCRD}}
        when: {provider: true}
        because: the CRD provider is on
        let:
          ns: {from: provider.namespaces, split: ","}
        use: traefik-backends
        rules:
          - {versions: "<3", let: {group: {default: traefik.containo.us}}, use: traefik-crds}
          - {versions: ">=2.10", let: {group: {default: traefik.io}}, use: traefik-crds}
          - versions: "<2.3"
            needs: [{verbs: [list, watch], apiGroup: extensions, resources: [ingresses], namespace: <ns>}]
          - versions: ">=3.1"
            unless: {provider.disableClusterScopeResources: true}
            needs: [{verbs: [list, watch], resources: [nodes]}]
          - versions: ">=3.4"
            needs: [{verbs: [list, watch], resources: [configmaps], namespace: <ns>}]
      - each: {provider: {from: static.providers.kubernetesGateway}}
        when: {provider: true}
        because: the Gateway provider is on
        let:
          ns: {from: provider.namespaces, split: ","}
        firstOf:
          - {versions: "<3.1", unless: {static.experimental.kubernetesGateway: true}}
          - {use: traefik-gateway}
      - each: {provider: {from: static.providers.kubernetesIngressNginx}}
        when: {provider: true}
        because: the Ingress NGINX provider is on
        let:
          ns: {from: provider.watchNamespace}
        tolerates: [{verbs: [list, watch], resources: [ingressclasses]}]
        firstOf:
          - when: {provider.watchNamespaceSelector: true}
            partial: the Ingress NGINX provider picks namespaces by label
            needs: [{verbs: [list], resources: [namespaces]}]
            rules: [{let: {ns: {from: unknown}}, use: traefik-nginx}]
          - use: traefik-nginx
            # It turns IngressClasses off when they are refused, which is meant for a provider in one namespace.
            rules:
              - unless: {ns: true, provider.watchIngressWithoutClass: true}
                needs: [{verbs: [list], resources: [ingressclasses]}]
      - each: {provider: {from: static.providers.knative}}
        when: {provider: true}
        because: the Knative provider is on
        let:
          ns: {from: provider.namespaces, split: ","}
        needs:
          - {verbs: [list, watch], resources: [services, secrets], namespace: <ns>}
          - {verbs: [list, watch], apiGroup: networking.internal.knative.dev, resources: [ingresses], namespace: <ns>}
          - {verbs: [update], apiGroup: networking.internal.knative.dev, resources: [ingresses/status], namespace: <ns>}
