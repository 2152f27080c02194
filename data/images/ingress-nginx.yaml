version: 1
name: ingress-nginx
images:
  - ingress-nginx/controller
  - ingress-nginx/controller-chroot
  - "*ingress-nginx-controller"
  - nginx-ingress-controller
commands: [nginx-ingress-controller, dumb-init]
complete: true
checkedUpTo: 1.15.1
otherIdentity: [--kubeconfig, --apiserver-host]
sources:
  - repository: kubernetes/ingress-nginx
    ref: controller-v1.15.1
    paths:
      - cmd/nginx/main.go
      - internal/ingress/controller/status.go
      - internal/ingress/controller/store/store.go
      - internal/ingress/status/status.go
      - internal/k8s/main.go
      - pkg/flags/flags.go
  - {repository: kubernetes/ingress-nginx, ref: controller-v0.49.3, paths: [internal/ingress/controller]}
rules:
  - versions: "<0.34"
    partial: releases before 0.34 are not in its profile
  - versions: ">=0.34"
    let:
      ns: {from: --watch-namespace}
    because: it builds its configuration from Ingresses and their backends
    needs: [{verbs: [list, watch], resources: [ingresses, services, secrets, configmaps], namespace: <ns>}]
    tolerates:
      - {verbs: [create, patch], resources: [events], namespace: <ns>}
      - {verbs: [get, list, watch], resources: [ingressclasses]}
      - {verbs: [get], resources: [nodes]}
    rules:
      - {versions: "<1.4", needs: [{verbs: [list, watch], resources: [endpoints], namespace: <ns>}]}
      - {versions: ">=1.4", needs: [{verbs: [list, watch], resources: [endpointslices], namespace: <ns>}]}
      - {versions: ">=1, <1.0.4", needs: [{verbs: [list, watch], resources: [ingressclasses]}]}
      # Later releases turn IngressClasses off when they are refused, which is meant for a controller in one namespace.
      - versions: ">=1.0.4"
        unless: {ns: true, --watch-ingress-without-class: true}
        because: it otherwise ignores every Ingress that names its class in ingressClassName
        needs: [{verbs: [list], resources: [ingressclasses]}]
      - because: it reads its own pod at startup
        needs: [{verbs: [get], resources: [pods], namespace: <pod.namespace>, name: <unknown>}]
      - when: {ns: true}
        because: it checks at startup that --watch-namespace exists
        # The API server authorizes a request for a Namespace within that namespace.
        needs: [{verbs: [get], resources: [namespaces], name: <ns>}]
      - when: {--watch-namespace-selector: true}
        because: --watch-namespace-selector is set
        needs: [{verbs: [list, watch], resources: [namespaces]}]
      - each: {object: {default: [<--publish-service>, <--default-backend-service>]}}
        because: it checks at startup that the Service <object> exists
        let: &namespace-and-name
          in: {from: object, capture: ^(.+)/}
          name: {from: object, capture: /(.+)}
        needs: [{verbs: [get], resources: [services], namespace: <in>, name: <name>}]
      - each: {object: {from: --configmap}}
        let: *namespace-and-name
        tolerates: [{verbs: [get], resources: [configmaps], namespace: <in>, name: <name>}]
      - unless: {--disable-leader-election: true}
        rules:
          - because: it elects a leader
            let:
              lockNamespace: {from: pod.namespace}
              lockName: {from: --election-id, default: ingress-controller-leader}
              class: {from: --ingress-class, default: nginx}
            rules:
              - {versions: ">=1.3", use: lease}
              - versions: "<1.3.1"
                needs: [{verbs: [create], resources: [configmaps], namespace: <lockNamespace>}]
                firstOf:
                  - versions: "<1"
                    needs:
                      - verbs: [get, update]
                        resources: [configmaps]
                        namespace: <lockNamespace>
                        name: <lockName>-<class>
                  - needs:
                      - {verbs: [get, update], resources: [configmaps], namespace: <lockNamespace>, name: <lockName>}
          - unless: {--update-status: false}
            because: it writes its address into each Ingress
            needs:
              - {verbs: [get], resources: [ingresses], namespace: <ns>}
              - {verbs: [update], resources: [ingresses/status], namespace: <ns>}
            tolerates: [{verbs: [list], resources: [pods], namespace: <pod.namespace>}]
            rules:
              - unless: {--publish-service: true, --publish-status-address: true}
                because: it takes the address for each Ingress from the nodes that run it
                needs:
                  - {verbs: [list], resources: [pods], namespace: <pod.namespace>}
                  - {verbs: [get], resources: [nodes]}
