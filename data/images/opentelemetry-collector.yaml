version: 1
name: opentelemetry-collector
images: ["*opentelemetry-collector", "*opentelemetry-collector-contrib", "*opentelemetry-collector-k8s"]
commands: ["otelcol*", "otelcontribcol*"]
complete: true
checkedUpTo: 0.153.0
otherIdentity: [$KUBECONFIG]
sources:
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 01d8b1c1f4c708ae29e068a12908f49f09e7297a
    paths: [receiver/k8sclusterreceiver/watcher.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 0783548aa2eafeb7cdbf524c023fd5adf54030ba
    paths: [receiver/k8sobjectsreceiver/receiver.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 06be845f9092760211363b68092b96b4bdedf842
    paths: [receiver/k8seventsreceiver/receiver.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 01d1be0818cc1e2ae138b2cd4e098e8e3e9dc7f0
    paths: [receiver/kubeletstatsreceiver/scraper.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 01aa72e689155dd23e57db1c211ae4de77d94dd0
    paths: [extension/observer/k8sobserver/extension.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 0a23989b714476f117b3832b708a8f9a9c949637
    paths: [exporter/loadbalancingexporter/resolver_k8s.go]
  - repository: open-telemetry/opentelemetry-collector-contrib
    ref: 07e9e9413c97b894223de3cc07be7ac682a49ac8
    paths: [internal/metadataproviders/k8snode/metadata.go]
rules:
  - let:
      config: {from: --config, repeated: true, capture: "^(?:file:)?(.*)", default: /etc/otelcol/config.yaml, read: file}
    # A component runs only when the service section names it.
    rules:
      - when: {--set: true}
        partial: --set changes its configuration
      - each: {id: {from: config.service.pipelines.*.receivers}}
        let:
          type: {from: id, capture: "^([^/]+)"}
          receiver: {from: config.receivers.<id>}
        unless: {receiver.auth_type: [kubeConfig, none, tls]}
        because: the <id> receiver is on
        firstOf:
          - when: {type: [k8s_cluster]}
            let:
              ns: {from: [receiver.namespaces, receiver.namespace]}
            needs:
              - verbs: [list, watch]
                resources: [pods, replicationcontrollers, resourcequotas, services, daemonsets, deployments,
                  replicasets, statefulsets, jobs, cronjobs, horizontalpodautoscalers]
                namespace: <ns>
            # Newer releases watch these to export metadata, or for the metrics below.
            tolerates:
              - verbs: [list, watch]
                resources: [endpointslices, persistentvolumeclaims, persistentvolumes]
                namespace: <ns>
            rules:
              - when: {receiver.metrics.k8s*service*endpoint*count.enabled: true}
                needs: [{verbs: [list, watch], resources: [endpointslices], namespace: <ns>}]
              - when: {receiver.metrics.k8s*persistentvolumeclaim*.enabled: true}
                needs: [{verbs: [list, watch], resources: [persistentvolumeclaims], namespace: <ns>}]
              - unless: {ns: true}
                needs: [{verbs: [list, watch], resources: [nodes, namespaces]}]
                rules:
                  - when: {receiver.distribution: [openshift]}
                    needs: [{verbs: [list, watch], apiGroup: quota.openshift.io, resources: [clusterresourcequotas]}]
          - when: {type: [k8s_events]}
            needs: [{verbs: [list, watch], resources: [events], namespace: <receiver.namespaces>}]
          - when: {type: [k8sobjects, k8s_objects]}
            rules:
              - each: {object: {from: receiver.objects}}
                rules:
                  - when: {object.exclude_namespaces: true}
                    needs: [{verbs: [list], resources: [namespaces]}]
                  - each: {verb: {default: [list, watch]}}
                    firstOf:
                      - {when: {verb: [watch]}, unless: {object.mode: [watch]}}
                      # Until 0.83 a watch did not begin with a list.
                      - {versions: "<0.83", when: {verb: [list], object.mode: [watch]}}
                      - {when: {verb: [list], object.mode: [watch], object.resource_version: true}}
                      - when: {object.group: true}
                        needs:
                          - verbs: [<verb>]
                            apiGroup: <object.group>
                            resources: [<object.name>]
                            namespace: <object.namespaces>
                      - needs: [{verbs: [<verb>], resources: [<object.name>], namespace: <object.namespaces>}]
          - when: {type: [kubeletstats, kubelet_stats]}
            rules:
              - when: {receiver.auth_type: [serviceAccount]}
                needs: [{verbs: [get], resources: [nodes/stats]}]
                rules:
                  - whenAny:
                      receiver.extra_metadata_labels: true
                      receiver.metrics.*_limit_utilization.enabled: true
                      receiver.metrics.*_request_utilization.enabled: true
                    needsOneOf:
                      - {verbs: [get], resources: [nodes/proxy]}
                      - {verbs: [get], resources: [nodes/pods]}
              - when: {receiver.k8s_api_config: true}
                tolerates:
                  - {verbs: [get], resources: [persistentvolumeclaims, persistentvolumes]}
                  - {verbs: [list, watch], resources: [nodes]}
                rules:
                  - when: {receiver.extra_metadata_labels: [k8s.volume.type]}
                    needs: [{verbs: [get], resources: [persistentvolumeclaims, persistentvolumes]}]
          - when: {type: [prometheus]}
            let:
              config: {from: receiver.config}
            use: prometheus-config
            rules:
              - when: {receiver.target_allocator: true}
                partial: a target allocator hands it scrape jobs at run time
          - when: {type: [receiver_creator, "*k8s*", "*kube*", "awscontainerinsight*", prometheus_simple]}
            partial: the <id> receiver is not in its profile
      - each: {id: {from: config.service.pipelines.*.processors}}
        let:
          type: {from: id, capture: "^([^/]+)"}
          processor: {from: config.processors.<id>}
        unless: {processor.auth_type: [kubeConfig, none, tls]}
        because: the <id> processor is on
        firstOf:
          - when: {type: [k8sattributes, k8s_attributes, k8s_tagger]}
            use: opentelemetry-k8sattributes
          - when: {type: [resourcedetection, resource_detection]}
            rules:
              - when: {processor.detectors: [k8snode, k8s_api]}
                needs: [{verbs: [get], resources: [nodes]}]
                tolerates: [{verbs: [get], resources: [namespaces], name: kube-system}]
              - when: {processor.detectors: [eks, kubeadm, openshift]}
                partial: the eks, kubeadm and openshift detectors are not in its profile
      - each: {id: {from: config.service.pipelines.*.exporters}}
        let:
          service: {from: config.exporters.<id>.resolver.k8s.service}
          name: {from: service, capture: "^([^.]+)"}
          ns: {from: service, capture: '^[^.]+\.([^.]+)', default: <pod.namespace>}
        when: {id: ["loadbalancing*", "load_balancing*"], service: true}
        because: the <id> exporter finds its backends through the API server
        firstOf:
          - versions: "<0.139"
            needs: [{verbs: [list, watch], resources: [endpoints], namespace: <ns>, name: <name>}]
          - versions: "=0.139"
            needsOneOf:
              - {verbs: [list, watch], resources: [endpointslices], namespace: <ns>}
              - {verbs: [list, watch], resources: [endpoints], namespace: <ns>, name: <name>}
          - needs: [{verbs: [list, watch], resources: [endpointslices], namespace: <ns>}]
      - each: {id: {from: config.service.extensions}}
        let:
          type: {from: id, capture: "^([^/]+)"}
          extension: {from: config.extensions.<id>}
        unless: {extension.auth_type: [kubeConfig, none, tls]}
        because: the <id> extension is on
        firstOf:
          - when: {type: [k8s_observer]}
            rules:
              - unless: {extension.observe_pods: false}
                needs: [{verbs: [list, watch], resources: [pods], namespace: <extension.namespaces>}]
              - when: {extension.observe_services: true}
                needs: [{verbs: [list, watch], resources: [services], namespace: <extension.namespaces>}]
              - when: {extension.observe_ingresses: true}
                needs: [{verbs: [list, watch], resources: [ingresses], namespace: <extension.namespaces>}]
              - when: {extension.observe_nodes: true}
                needs: [{verbs: [list, watch], resources: [nodes]}]
          - when: {type: [k8s_leader_elector]}
            let:
              lockNamespace: {from: extension.lease_namespace}
              lockName: {from: extension.lease_name}
            use: lease
          - when: {type: [bearertokenauth, "*k8s*", "*kube*"]}
            partial: the <id> extension is not in its profile
