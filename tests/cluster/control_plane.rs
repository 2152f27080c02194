//! The control plane is fit to judge by: it enforces RBAC.

use crate::support::cluster::Cluster;

#[test]
fn an_account_holds_only_what_it_is_granted() {
    let Some(cluster) = Cluster::sealed() else { return };
    let namespace = cluster.namespace("control-plane");
    cluster.apply(&format!(
        "apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: reader, namespace: {namespace}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}
subjects: [{{kind: ServiceAccount, name: reader}}]"
    ));
    let list = |resource| {
        cluster.kubectl_as(&format!("{namespace}/reader")).args(["get", resource, "-n", &namespace]).assert()
    };

    list("configmaps").success();
    let refusal = list("secrets").failure();
    assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains("Forbidden"));
}
