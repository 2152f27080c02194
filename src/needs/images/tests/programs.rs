//! The shipped profiles, at the options and versions where their needs change.

use super::*;

#[test]
fn kube_state_metrics() {
    pod("kube-state-metrics:v2.17.0").has(&["list endpoints", "watch secrets"]).lacks(&["!", "slices", "roles"]);
    pod("kube-state-metrics:v2.18.0").has(&["list endpointslices.discovery.k8s.io"]).lacks(&["list endpoints "]);
    pod("kube-state-metrics").has(&["list validatingadmissionpolicies.admissionregistration.k8s.io"]).lacks(&["!"]);
    pod("kube-state-metrics:v1.9.8 --collectors=ingresses --namespace=a").has(&["list ingresses.extensions in a"]);
    pod("kube-state-metrics:v2.6.0 --resources=leases,nodes,roles --namespaces=a").has(&[
        "list leases.coordination.k8s.io in kube-node-lease",
        "list nodes",
        "list roles.rbac.authorization.k8s.io in a",
    ]);
    pod("kube-state-metrics --resources=widgets").is(&["!kube-state-metrics: the API group of widgets is not known"]);
    pod("kube-state-metrics --resources=nodes --config=/o.yaml")
        .file("/o.yaml", "{resources: {pods: {}}, namespaces: [a]}")
        .is(&["list pods in a", "watch pods in a"]);
    pod("kube-state-metrics --pod=\u{e000} --pod-namespace=apps --auth-filter").has(&[
        "get pods in apps?",
        "watch statefulsets.apps 'agent' in apps",
        "create tokenreviews.authentication.k8s.io",
    ]);
    pod("kube-state-metrics --custom-resource-state-only --custom-resource-state-config-file=/c.yaml")
        .file("/c.yaml", "spec: {resources: [{groupVersionKind: {group: x.io, kind: Widget}}]}")
        .has(&["list widgets.x.io", "watch customresourcedefinitions.apiextensions.k8s.io"])
        .lacks(&["pods", "!"]);
    pod("kube-state-metrics --kubeconfig=/k")
        .is(&["!kube-state-metrics: with --kubeconfig it may not use the pod's account"]);
}

#[test]
fn external_dns() {
    pod("external-dns:v0.17.0 --source=service --namespace=a").has(&["list endpoints in a", "list nodes"]);
    pod("external-dns:v0.18.0 --source=service").has(&["list endpointslices.discovery.k8s.io"]);
    pod("external-dns:v0.19.0 --source=service --service-type-filter=LoadBalancer")
        .is(&["list services", "watch services"]);
    pod("external-dns:v0.13.1 --source=crd --crd-source-apiversion=x.io/v1 --crd-source-kind=Record")
        .is(&["list records.x.io", "~update records.x.io/status"]);
    pod("external-dns --source=gateway-tcproute --namespace=a --gateway-namespace=b").has(&[
        "list tcproutes.gateway.networking.k8s.io in a",
        "list gateways.gateway.networking.k8s.io in b",
        "list namespaces",
    ]);
    pod("external-dns:v0.18.0 --source=traefik-proxy").has(&["list ingressroutes.traefik.containo.us"]);
    pod("external-dns:v0.19.0 --source=traefik-proxy").has(&["list ingressroutes.traefik.io"]).lacks(&["containo"]);
    pod("external-dns --source=unstructured --unstructured-resource=vms.v1.a.io").has(&["list vms.a.io"]);
    pod("external-dns").env("EXTERNAL_DNS_SOURCE", "node\nfake\nnew").is(&[
        "list nodes",
        "watch nodes",
        "!external-dns: the source new is not in its profile",
    ]);
}

#[test]
fn reloader() {
    pod("stakater/reloader:v1.0.0 --resources-to-ignore=configMaps --enable-ha=true")
        .env("KUBERNETES_NAMESPACE", "a")
        .has(&["watch secrets in a", "update deployments.apps in a", "create leases.coordination.k8s.io in apps"])
        .lacks(&["configmaps", "jobs", "!"]);
    pod("stakater/reloader:v1.4.21 --ignored-workload-types=jobs --namespace-selector=a=b --is-Argo-Rollouts=true")
        .has(&["patch deployments.apps", "list cronjobs.batch", "watch namespaces", "list rollouts.argoproj.io"])
        .lacks(&["delete jobs", "leases"]);
    pod("stakater/reloader --webhook-url=x").lacks(&["deployments"]);
}

#[test]
fn traefik() {
    pod("traefik:2.5.4 --providers.kubernetesingress --providers.kubernetesingress.namespaces=a,b")
        .has(&["list ingresses.networking.k8s.io in b", "list ingressclasses.networking.k8s.io", "list endpoints in a"])
        .lacks(&["status", "traefik", "nodes"]);
    pod("traefik:v2.10.1 --providers.kubernetesCRD")
        .has(&["list middlewares.traefik.io", "list middlewares.traefik.containo.us"]);
    pod("traefik:v3.4.0 --providers.kubernetescrd.disableClusterScopeResources=true")
        .has(&["list configmaps", "list endpointslices.discovery.k8s.io"])
        .lacks(&["nodes", "containo"]);
    pod("traefik:v3.0.0 --providers.kubernetesgateway --providers.kubernetescrd=false").is(&[]);
    pod("traefik:v3.2.0 --providers.kubernetesgateway.experimentalchannel")
        .has(&["list backendtlspolicies.gateway.networking.k8s.io", "list namespaces"]);
    pod("traefik")
        .env("TRAEFIK_PROVIDERS_KUBERNETESINGRESS_INGRESSENDPOINT_IP", "192.0.2.1")
        .has(&["update ingresses.networking.k8s.io/status", "list nodes"]);
    pod("traefik --providers.kubernetesingress")
        .file("/etc/traefik/traefik.toml", "[providers.kubernetesCRD]")
        .has(&["list middlewares.traefik.io"])
        .lacks(&["ingresses"]);
    pod("traefik --providers.kubernetesingress")
        .set("volumeMounts", "[{name: elsewhere, mountPath: /etc/traefik}]")
        .lacks(&["ingresses"]);
}

#[test]
fn ingress_nginx_and_its_certificate_job() {
    pod("ingress-nginx/controller:v1.4.0 /nginx-ingress-controller --election-id=l --watch-namespace=a --publish-service=b/s")
        .has(&["list endpointslices.discovery.k8s.io in a", "get namespaces 'a'", "get services 's' in b"])
        .has(&["update leases.coordination.k8s.io 'l' in apps", "update ingresses.networking.k8s.io/status in a"])
        .lacks(&["nodes", "ingressclasses", "update configmaps", "!"]);
    pod("ingress-nginx/controller:v0.49.3")
        .has(&["update configmaps 'ingress-controller-leader-nginx' in apps", "get nodes"]);
    pod("ingress-nginx/controller --disable-leader-election=true").lacks(&["leases", "status"]);
    pod("kube-webhook-certgen create --namespace=a --secret-name=s")
        .is(&["get secrets 's' in a", "create secrets in a"]);
    pod("kube-webhook-certgen patch --namespace=a --secret-name=s --webhook-name=w --patch-mutating=false")
        .has(&["update validatingwebhookconfigurations.admissionregistration.k8s.io 'w'"])
        .lacks(&["mutating", "create"]);
}

#[test]
fn k8s_sidecar() {
    pod("k8s-sidecar").is(&["list configmaps in apps", "watch configmaps in apps"]);
    let both = || pod("k8s-sidecar").env("RESOURCE", "both").env("METHOD", "LIST");
    both().env("NAMESPACE", "ALL").is(&["list configmaps", "list secrets"]);
    both()
        .env("RESOURCE_NAME", "secret/s")
        .has(&["get secrets 's' in apps"])
        .lacks(&["get configmaps", "list secrets"]);
}

#[test]
fn programs_that_delegate_authorization() {
    pod("kube-rbac-proxy --oidc-issuer=x").is(&["create subjectaccessreviews.authorization.k8s.io"]);
    pod("kube-rbac-proxy").has(&["create tokenreviews.authentication.k8s.io"]);
    pod("metrics-server:v0.5.2").has(&["get nodes/stats"]);
    pod("metrics-server:v0.6.0")
        .has(&["get nodes/metrics", "get configmaps 'extension-apiserver-authentication' in kube-system"]);
}

#[test]
fn prometheus_service_discovery() {
    let scraping =
        |job: &str| pod("prometheus").file("/etc/prometheus/prometheus.yml", &format!("scrape_configs: [{job}]"));
    scraping("{static_configs: [{targets: [a]}]}").is(&[]);
    scraping("{kubernetes_sd_configs: [{role: endpointslice, namespaces: {own_namespace: true, names: [a]}}]}").has(&[
        "list endpointslices.discovery.k8s.io in apps",
        "list pods in a",
        "list services in a",
    ]);
    scraping("{kubernetes_sd_configs: [{role: pod, attach_metadata: {node: true}}]}").has(&["list nodes", "list pods"]);
    scraping("{kubernetes_sd_configs: [{role: pod, api_server: x}]}").lacks(&["pods"]);
    let kubelet = "scheme: https, kubernetes_sd_configs: [{role: node}], \
                   bearer_token_file: /var/run/secrets/kubernetes.io/serviceaccount/token";
    scraping(&format!("{{{kubelet}}}")).has(&["get nodes/metrics"]);
    scraping(&format!("{{{kubelet}, relabel_configs: [{{replacement: '/api/v1/nodes/${{1}}/proxy/metrics'}}]}}"))
        .is(&["list nodes", "watch nodes", "get nodes/proxy"]);
    pod("vmagent -promscrape.config=/s.yml")
        .file("/s.yml", "scrape_config_files: [/more/*.yml]")
        .file("/more/a.yml", "- kubernetes_sd_configs: [{role: service}]")
        .is(&["list services", "watch services"]);
}

#[test]
fn fluent_bit() {
    let filter =
        |options: &str| pod("fluent-bit -c /f.conf").file("/f.conf", &format!("[FILTER]\n Name kubernetes\n{options}"));
    filter("Namespace_Labels On").is(&["get namespaces", "get pods"]);
    filter("Use_Kubelet true").is(&["get nodes/proxy"]);
    filter("Use_Tag_For_Meta On").is(&[]);
    pod("fluent-bit:3.0.7 --config=/f.yaml")
        .file("/f.yaml", "pipeline: {inputs: [{name: kubernetes_events, kube_namespace: a}]}")
        .is(&["list events in a"]);
}

#[test]
fn opentelemetry_collector() {
    let collector = |tag: &str, section: &str, id: &str, options: &str| {
        let service = format!("{{extensions: [{id}], pipelines: {{logs: {{{section}: [{id}]}}}}}}");
        pod(&format!("opentelemetry-collector-contrib:{tag} --config=file:/c.yaml"))
            .file("/c.yaml", &format!("{section}: {{{id}: {options}, k8s_events/unused: {{}}}}\nservice: {service}"))
    };
    collector("0.77.0", "processors", "k8sattributes", "null").has(&["list pods"]).lacks(&["replicasets"]);
    collector("0.78.0", "processors", "k8sattributes/a.b", "{filter: {namespace: a}}")
        .has(&["list replicasets.apps in a"]);
    collector(
        "0.158.0",
        "processors",
        "k8s_attributes",
        "{extract: {labels: [{from: node}], metadata: [k8s.cluster.uid]}}",
    )
    .has(&["list nodes", "list namespaces 'kube-system'"])
    .lacks(&["replicasets"]);
    collector("0.158.0", "processors", "k8s_attributes", "{passthrough: true}").lacks(&["pods"]);
    collector("0.158.0", "receivers", "k8s_cluster", "{namespaces: [a]}")
        .has(&["list jobs.batch in a"])
        .lacks(&["nodes", "events"]);
    collector(
        "0.83.0",
        "receivers",
        "k8sobjects",
        "{objects: [{name: events, group: events.k8s.io, mode: watch}, {name: pods}]}",
    )
    .has(&["list events.events.k8s.io", "watch events.events.k8s.io", "list pods"])
    .lacks(&["watch pods"]);
    collector(
        "0.158.0",
        "receivers",
        "kubeletstats",
        "{auth_type: serviceAccount, extra_metadata_labels: [container.id]}",
    )
    .has(&["get nodes/stats", "get nodes/proxy"]);
    collector(
        "0.158.0",
        "receivers",
        "prometheus",
        "{config: {scrape_configs: [{kubernetes_sd_configs: [{role: pod}]}]}}",
    )
    .has(&["list pods"]);
    collector("0.140.0", "exporters", "loadbalancing", "{resolver: {k8s: {service: s.a}}}")
        .has(&["list endpointslices.discovery.k8s.io in a"]);
    collector("0.158.0", "extensions", "k8s_leader_elector", "{lease_name: l, lease_namespace: a}")
        .has(&["update leases.coordination.k8s.io 'l' in a"]);
}

#[test]
fn csi_sidecars() {
    pod("csi-provisioner:v4.0.1").lacks(&["patch", "leases", "nodes"]);
    pod("csi-provisioner:v5.0.1 --leader-election --enable-capacity").has(&[
        "patch persistentvolumes",
        "update leases.coordination.k8s.io in apps?",
        "create csistoragecapacities.storage.k8s.io in apps",
        "get pods in apps?",
    ]);
    pod("csi-attacher:v3.0.0").has(&["patch volumeattachments.storage.k8s.io/status"]);
    pod("csi-resizer").has(&["list pods"]);
    pod("csi-resizer --handle-volume-inuse-error=false").lacks(&["pods"]);
    pod("csi-snapshotter:v5.0.1").has(&["patch volumesnapshotcontents.snapshot.storage.k8s.io"]);
    pod("snapshot-controller --enable-distributed-snapshotting").has(&["list nodes"]);
    pod("csi-external-health-monitor-controller --enable-node-watcher").has(&["list nodes"]);
    pod("csi-node-driver-registrar").is(&[]);
}

#[test]
fn leader_election_on_any_image_accepts_any_lock() {
    assert!(pod("acme/operator").derived().is_none());
    assert!(pod("acme/operator --leader-elect=false").derived().is_none());
    let operator = |flags: &str| pod(&format!("acme/operator --leader-elect {flags}"));
    operator("").has(&["!operator: its profile covers only some of its calls"]);
    let lease = "{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: [a]}";
    assert!(!operator("").gets_by_with("apps", lease));
    let lease = &format!("{lease}, {{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}}");
    let config_map = "{apiGroups: [''], resources: [configmaps], verbs: [get, update]}";
    assert!(operator("").gets_by_with("apps", lease));
    assert!(operator("").gets_by_with("kube-system", lease));
    assert!(operator("").gets_by_with("kube-system", config_map));
    assert!(!operator("").gets_by_with("apps", "{apiGroups: [''], resources: [configmaps], verbs: [get, list]}"));
    assert!(!operator("--leader-election-namespace=a").gets_by_with("apps", lease));
    assert!(!operator("--leader-elect-resource-lock=leases").gets_by_with("apps", config_map));
}

#[test]
fn a_call_whose_refusal_stops_the_work_is_not_tolerated() {
    pod("external-dns:v0.22.0 --registry=crd").has(&["get dnsrecords.externaldns.k8s.io in default"]);
    pod("external-dns:v0.22.0 --source=ambassador-host").has(&["get services in apps?"]);
    pod("external-dns:v0.7.6 --source=contour-ingressroute").has(&["get services 'contour' in heptio-contour"]);
    pod("stakater/reloader:v1.4.21 --ignored-workload-types=jobs").has(&["create jobs.batch"]);
    pod("stakater/reloader:v1.4.21 --ignored-workload-types=jobs,cronjobs").lacks(&["jobs"]);
    pod("ingress-nginx/controller:v1.15.1").has(&["list ingressclasses.networking.k8s.io"]);
    pod("ingress-nginx/controller:v1.15.1 --watch-namespace=a").lacks(&["ingressclasses"]);
    pod("csi-provisioner:v6.2.1 --node-deployment").has(&["update persistentvolumeclaims"]);
    pod("k8s-sidecar:2.10.1")
        .env("RESOURCE", "both")
        .env("RESOURCE_NAME", "secret/a")
        .is(&["list configmaps in apps", "get secrets 'a' in apps"]);
}
