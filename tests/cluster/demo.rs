//! The demo's fault is real, and so is its repair: a real upgrade as the updater says so.

use std::process::Output;

use tempfile::TempDir;

use crate::support::cluster::Cluster;
use crate::support::{helm3, project_path};

/// Installs a demo chart as the admin, then upgrades it to a later version as its own CronJob would.
fn self_upgrade(cluster: &Cluster, chart: &str, release: &str, values: &str) -> Output {
    let (helm, chart) = (helm3(), project_path("charts-under-test").join(chart));
    let namespace = cluster.namespace("demo");
    let next = TempDir::new().expect("a temporary folder");
    cluster.helm(&helm).args(["package", "--version", "1.5.0", "-d"]).args([next.path(), &chart]).assert().success();

    // No pod ever starts here, so only a Deployment without replicas becomes ready.
    let install = ["install", release, "-n", &namespace, "--set", "replicaCount=0", "--set", values];
    cluster.helm(&helm).args(install).arg(&chart).assert().success();
    cluster
        .helm_as(&helm, &format!("{namespace}/{release}-updater"))
        .args(["upgrade", release, "-n", &namespace, "--reset-then-reuse-values", "--atomic", "--timeout", "2m"])
        .arg(next.path().join("edge-agent-1.5.0.tgz"))
        .output()
        .expect("Helm starts")
}

#[test]
fn the_faulty_chart_upgrades_itself_only_without_a_gpu() {
    let Some(cluster) = Cluster::sealed() else { return };
    let plain = self_upgrade(&cluster, "edge-agent", "plain", "gpu.enabled=false");
    assert!(plain.status.success(), "{plain:?}");

    let gpu = self_upgrade(&cluster, "edge-agent", "faulty", "gpu.enabled=true");
    let refusal = r#"cannot get resource "daemonsets" in API group "apps" in the namespace "kube-system""#;
    assert!(!gpu.status.success() && String::from_utf8_lossy(&gpu.stderr).contains(refusal), "{gpu:?}");
}

#[test]
fn the_repaired_chart_upgrades_itself_with_a_gpu() {
    let Some(cluster) = Cluster::sealed() else { return };
    let gpu = self_upgrade(&cluster, "edge-agent-repaired", "repaired", "gpu.enabled=true");
    assert!(gpu.status.success(), "{gpu:?}");
}
