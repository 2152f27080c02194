//! A throwaway git repository that no user setting reaches.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use tempfile::TempDir;

use super::{project_path, write_files};

pub struct Repository(TempDir);

impl Repository {
    /// With `files` committed on `main`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repository = Self(TempDir::with_prefix("repository-").expect("a temporary folder"));
        repository.git(&["init", "--initial-branch", "main"]);
        repository.commit(files);
        repository
    }

    /// The last commit of each branch, as a CI job checks it out.
    pub fn shallow_clone(&self, flags: &[&str]) -> Self {
        let clone = Self(TempDir::with_prefix("clone-").expect("a temporary folder"));
        clone.git(&[&["clone", "--depth", "1"], flags, &[&self.url(), "."]].concat());
        clone
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        write_files(self.path(), files);
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        self.write(files);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Change"]);
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args);
        String::from_utf8_lossy(&git.assert().success().get_output().stdout).into_owned()
    }
}

/// What the plugin and the action need of this project, so that installing writes nothing into it.
pub fn checkout() -> Repository {
    let repository = Repository::with(&[]);
    fs::create_dir(repository.path().join("scripts")).expect("a new folder");
    let scripts = ["lib.sh", "install-binary", "run-action", "find-helm"].map(|name| format!("scripts/{name}"));
    for file in scripts.iter().map(String::as_str).chain(["plugin.yaml", "Cargo.toml"]) {
        fs::copy(project_path(file), repository.path().join(file)).expect("the file can be copied");
    }
    repository.commit(&[]);
    repository
}
