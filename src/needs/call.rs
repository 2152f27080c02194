//! One program that a container runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Refusal, Word};
use crate::manifest::Location;

pub type Env = BTreeMap<String, Word>;

/// Where the kubelet puts the account's `token`, `namespace` and `ca.crt`, after the optional `/var`.
pub const ACCOUNT_FOLDER: &str = "/run/secrets/kubernetes.io/serviceaccount";
/// Stands for the text of the pod's own token. It counts as unknown.
pub const OWN_TOKEN: &str = "\u{e000}token\u{e000}";
/// Stands for `$KUBERNETES_SERVICE_HOST`.
pub const API_HOST: &str = "kubernetes.default.svc";

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The file name without its folder. None is the image's own entrypoint.
    pub program: Option<String>,
    pub args: Vec<Word>,
    pub env: Arc<Env>,
    pub stdin: Option<Word>,
    pub location: Location,
    /// The mounted and written files, as they are when the program starts.
    pub files: Files,
    /// What the script makes of the program's failure, if it does not simply fail too.
    pub on_failure: Option<Refusal>,
    /// The arguments of earlier kubectl calls that bear on this one: `config ...` and a tested `auth can-i`.
    pub earlier: Vec<Arc<[Word]>>,
    /// The command is written in a Secret, so its words must stay out of reports.
    pub is_secret: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub text: Arc<str>,
    pub is_secret: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    pub by_path: Arc<BTreeMap<String, File>>,
    pub working_dir: String,
}

impl Files {
    pub fn absolute(&self, path: &str) -> String {
        let base = if path.starts_with('/') { "" } else { &self.working_dir };
        let mut parts = Vec::new();
        for part in base.split('/').chain(path.split('/')).filter(|part| !matches!(*part, "" | ".")) {
            if part == ".." {
                parts.pop();
            } else {
                parts.push(part);
            }
        }
        format!("/{}", parts.join("/"))
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.by_path.get(&self.absolute(path))
    }

    /// The files anywhere below a folder, each with its path from there.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&str, &File)> {
        let prefix = format!("{}/", self.absolute(folder).trim_end_matches('/'));
        let from_there = self.by_path.range(prefix.clone()..);
        from_there.map_while(move |(path, file)| Some((path.strip_prefix(&prefix)?, file)))
    }

    pub fn write(&mut self, path: &str, file: File) {
        let path = self.absolute(path);
        Arc::make_mut(&mut self.by_path).insert(path, file);
    }
}
