//! What scripts/package-release publishes, scripts/install-binary takes, checks, or builds instead.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use support::{project_path, write_files};
use tempfile::TempDir;

/// Our scripts around a tiny crate of our name, whose release and whose source each say which they are.
struct Checkout(TempDir);

impl Checkout {
    fn with_release() -> Self {
        let this = Self(TempDir::with_prefix("a checkout ").unwrap());
        let package = "name = \"helm-rbac\"\nversion = \"1.2.3\"\n";
        let files = [
            ("Cargo.toml", &*format!("[package]\n{package}edition = \"2024\"\n[workspace]\n")),
            ("Cargo.lock", &format!("version = 4\n\n[[package]]\n{package}")),
            ("src/main.rs", r#"fn main() { println!("built") }"#),
            ("build/helm-rbac", "#!/bin/sh\necho released\n"),
            ("LICENSE", ""),
        ];
        write_files(this.0.path(), &files);
        fs::create_dir(this.path("scripts")).unwrap();
        for script in ["scripts/lib.sh", "scripts/package-release", "scripts/install-binary"] {
            fs::copy(project_path(script), this.path(script)).unwrap();
        }
        this.script("package-release").args(["build", "host/releases/download/v1.2.3"]).assert().success();
        this
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(self.path("scripts").join(name)).current_dir(self.0.path()).env_remove("HELM_RBAC_BIN");
        command.env("HELM_RBAC_REPOSITORY", format!("file://{}", self.path("host").display()));
        command
    }

    fn published(&self, extension: &str) -> PathBuf {
        let files = fs::read_dir(self.path("host/releases/download/v1.2.3")).unwrap();
        files.map(|file| file.unwrap().path()).find(|path| path.extension().unwrap() == extension).unwrap()
    }

    #[track_caller]
    fn assert_installs(&self, origin: &str) {
        self.script("install-binary").assert().success();
        Command::new(self.path(".tools/bin/helm-rbac")).assert().stdout(format!("{origin}\n"));
    }

    #[track_caller]
    fn assert_refuses(&self, reason: &str) {
        let refusal = self.script("install-binary").assert().code(2);
        assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains(reason), "{refusal:?}");
        assert!(!self.path(".tools").exists());
    }
}

#[test]
fn a_published_release_is_installed() {
    Checkout::with_release().assert_installs("released");
}

#[test]
fn a_release_that_fails_or_lacks_its_checksum_is_refused() {
    let checkout = Checkout::with_release();
    fs::write(checkout.published("gz"), "something else").unwrap();
    checkout.assert_refuses("was published");
    fs::remove_file(checkout.published("sha256")).unwrap();
    checkout.assert_refuses("no published checksum");
}

#[test]
fn without_a_release_the_checkout_is_built() {
    let checkout = Checkout::with_release();
    fs::remove_file(checkout.published("gz")).unwrap();
    checkout.assert_installs("built");
}
