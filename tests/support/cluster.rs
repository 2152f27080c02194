//! kubectl and Helm against the control plane of `scripts/with-cluster`, and never any other.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, process, thread};

use assert_cmd::Command;

/// The sealed control plane, which all tests of a run share.
pub struct Cluster {
    folder: PathBuf,
}

impl Cluster {
    /// `None` outside `scripts/with-cluster`, after saying that the test is skipped. CI may not skip.
    pub fn sealed() -> Option<Self> {
        if let Some(folder) = env::var_os("HELM_RBAC_CLUSTER") {
            return Some(Self { folder: folder.into() });
        }
        let test = thread::current().name().unwrap_or("a cluster test").to_owned();
        let reason = format!("{test} needs a real API server: run `make test`");
        assert!(env::var("CI").as_deref() != Ok("true"), "{reason}");
        // Unlike `eprintln!`, this gets past the test harness's capture.
        writeln!(io::stderr(), "*** SKIPPED: {reason}").expect("stderr is open");
        None
    }

    /// kubectl as the cluster's admin.
    pub fn kubectl(&self) -> Command {
        self.client(Path::new("kubectl"))
    }

    /// kubectl as the ServiceAccount `NAMESPACE/NAME`.
    pub fn kubectl_as(&self, account: &str) -> Command {
        let mut command = self.kubectl();
        command.args(["--as", &username(account)]);
        command
    }

    /// The given Helm as the cluster's admin.
    pub fn helm(&self, helm: &Path) -> Command {
        let mut command = self.client(helm);
        for home in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(home, self.folder.join("helm"));
        }
        command
    }

    /// The given Helm as the ServiceAccount `NAMESPACE/NAME`.
    pub fn helm_as(&self, helm: &Path, account: &str) -> Command {
        let mut command = self.helm(helm);
        command.args(["--kube-as-user", &username(account)]);
        command
    }

    /// Applies YAML or JSON manifests as the admin.
    pub fn apply(&self, manifests: &str) {
        self.kubectl().args(["apply", "--server-side", "--filename", "-"]).write_stdin(manifests).assert().success();
    }

    /// Creates a namespace that no other test uses, and gives its name.
    pub fn namespace(&self, prefix: &str) -> String {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{prefix}-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        self.kubectl().args(["create", "namespace", &name]).assert().success();
        name
    }

    /// The API server's audit log, as JSON lines.
    pub fn audit_log(&self) -> PathBuf {
        self.folder.join("audit.log")
    }

    fn client(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env("KUBECONFIG", self.folder.join("kubeconfig"));
        command
    }
}

/// The name by which the API server knows the ServiceAccount `NAMESPACE/NAME`.
pub fn username(account: &str) -> String {
    format!("system:serviceaccount:{}", account.replace('/', ":"))
}
