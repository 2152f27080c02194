//! The config file. It may arrive with a pull request, so it can name files to read and nothing to run or fetch.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::source::SourceSpec;
use crate::admission;
use crate::error::{Failure, Result};
use crate::finding::{RuleId, Severity};
use crate::manifest::{Json, Location, Release, pointer_token, yaml};
use crate::matrix::explore::ExploreSpec;
use crate::matrix::{MatrixSpec, OverlaySpec};
use crate::needs::helm::HelmRun;
use crate::needs::{Declaration, DeclaredRule, Profile};
use crate::text;
use crate::triage::{Suppression, SuppressionSpec};

pub const FILE_NAME: &str = ".helm-rbac.yaml";
/// The keys that list files.
const FILE_KEYS: [&str; 6] = ["with", "imageFiles", "auditLogs", "logs", "appRoles", "valuesFiles"];
const HELP: &str = "docs/config.md describes the format";

/// The config file of helm-rbac. Paths in it are relative to the file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "helm-rbac config")]
pub struct Spec {
    /// The version of this format, which is 1.
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    version: u32,
    /// The default of `--release`.
    pub release: Option<String>,
    /// The default of `--namespace`.
    pub namespace: Option<String>,
    /// The default of `--kube-version`.
    pub kube_version: Option<String>,
    /// Values under every variant.
    #[serde(default)]
    pub base: OverlaySpec,
    #[serde(default)]
    pub matrix: MatrixSpec,
    #[serde(default)]
    pub explore: ExploreSpec,
    /// Manifests that the cluster already has.
    #[serde(default)]
    pub with: Vec<PathBuf>,
    #[serde(default)]
    pub admission: admission::Settings,
    #[serde(default)]
    pub source: SourceSpec,
    /// What each account needs, by `NAMESPACE/NAME` or by name alone.
    #[serde(default)]
    accounts: IndexMap<String, AccountSpec>,
    /// Image profiles, which come before the shipped ones.
    #[serde(default)]
    images: Vec<Profile>,
    /// Files that each hold an image profile.
    #[serde(default)]
    image_files: Vec<PathBuf>,
    /// Kubernetes audit logs, as JSON lines.
    #[serde(default)]
    pub audit_logs: Vec<PathBuf>,
    /// Logs with "is forbidden" messages.
    #[serde(default)]
    pub logs: Vec<PathBuf>,
    #[serde(default)]
    suppress: Vec<SuppressionSpec>,
    /// The severity to give each finding of a rule, unless it is `info`.
    #[serde(default)]
    severity: IndexMap<String, Severity>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct AccountSpec {
    needs: Vec<DeclaredRule>,
    /// Helm commands that the account runs on this release.
    helm: Vec<HelmSpec>,
    /// Files with the application's own generated roles, which are then all that it needs.
    app_roles: Vec<PathBuf>,
    /// The account needs nothing beyond what is known, so its other grants are unused.
    complete: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HelmSpec {
    /// The subcommand and its flags, such as `upgrade --atomic`.
    command: String,
    /// Helm's major version: 3 or 4.
    version: u8,
}

#[derive(Debug, Default)]
pub struct Config {
    pub spec: Spec,
    pub label: String,
    /// It lies above the input, so it may serve others too.
    pub is_inherited: bool,
    pub folder: PathBuf,
    /// The file as plain data, for comparing two revisions.
    pub content: Value,
    lines: HashMap<String, usize>,
}

fn named_files(value: &Value) -> Vec<&str> {
    let of_field = |(key, field): (&'_ String, _)| -> Vec<&str> {
        match key.as_str() {
            "values" | "set" | "pin" => Vec::new(),
            key if FILE_KEYS.contains(&key) && Value::is_array(field) => Value::texts(field, "").collect(),
            _ => named_files(field),
        }
    };
    value.as_object().into_iter().flatten().flat_map(of_field).collect()
}

impl Config {
    pub const FILE_NAMES: [&str; 2] = [FILE_NAME, ".helm-rbac.yml"];

    /// `label` names the file in messages, where `path` may be a temporary copy.
    pub fn read(path: &Path, label: &str) -> Result<Self> {
        let written = text::read_text(path)?;
        let in_file = |error: yaml::YamlError| error.in_file(label, HELP);
        let content = yaml::parse(&written).map_err(in_file)?;
        if content.get("version").is_none()
            && content.as_object().is_none_or(|map| text::nearest("version", map.keys().map(String::as_str)).is_none())
        {
            return Err(Failure::new(format!("{label}:1: the config has no `version`"), "start it with `version: 1`"));
        }
        if let Some(version) = content["version"].as_u64().filter(|version| *version != 1) {
            return Err(Failure::new(
                format!("{label}: config version {version} is not one that this release reads"),
                "upgrade helm-rbac, or write `version: 1`",
            ));
        }
        let mut spec: Spec = yaml::parse_typed(&written).map_err(in_file)?;
        // Chart values must read as Helm reads them, where `yes` is true and `0555` a number.
        spec.base.take_values_from(&content["base"]);
        spec.matrix.take_values_from(&content["matrix"]);
        spec.explore.pin = content["explore"]["pin"].as_object().cloned().unwrap_or_default();
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let app_roles = spec.accounts.values().map(|account| &account.app_roles);
        for file in [&spec.with, &spec.image_files, &spec.audit_logs, &spec.logs].into_iter().chain(app_roles).flatten()
        {
            crate::boundary::check(&folder, &folder.join(file))?;
        }
        spec.source.path.iter().try_for_each(|path| crate::boundary::check(&folder, &folder.join(path)))?;
        Ok(Self { spec, label: label.to_owned(), is_inherited: false, folder, content, lines: yaml::lines(&written) })
    }

    pub fn locate(&self, pointer: &str) -> Location {
        Location { file: self.label.as_str().into(), line: self.lines.get(pointer).copied().unwrap_or(1) }
    }

    fn mistake(&self, pointer: &str, problem: impl std::fmt::Display) -> Failure {
        Failure::new(format!("{}: {problem}", self.locate(pointer)), HELP)
    }

    /// The files and folders that it names, as written.
    pub fn named_files(&self) -> Vec<&str> {
        named_files(&self.content).into_iter().unique().collect()
    }

    /// Reads the application's source and generated roles beside `later`, since they change with its code.
    pub fn take_application_from(&mut self, later: &Self) {
        let beside_later = |path: &Path| std::path::absolute(later.folder.join(path)).unwrap_or_default();
        self.spec.source.path = self.spec.source.path.as_deref().map(beside_later);
        for file in self.spec.accounts.values_mut().flat_map(|account| &mut account.app_roles) {
            if later.spec.accounts.values().any(|account| account.app_roles.contains(file)) {
                *file = beside_later(file);
            }
        }
    }

    pub fn profiles(&self) -> Result<Vec<Profile>> {
        let read = |file: &PathBuf| {
            let path = self.folder.join(file);
            let help = "docs/image-profiles.md describes the format";
            yaml::parse_typed(&text::read_text(&path)?).map_err(|error| error.in_file(path.display(), help))
        };
        self.spec.images.iter().cloned().map(Ok).chain(self.spec.image_files.iter().map(read)).collect()
    }

    pub fn declarations(&self) -> Result<Vec<Declaration>> {
        let declare = |(account, spec): (&String, &AccountSpec)| {
            let at = format!("/accounts/{}", pointer_token(account));
            if let Some(index) = spec.needs.iter().position(|rule| !rule.is_sound()) {
                return Err(self.mistake(
                    &format!("{at}/needs/{index}"),
                    "a need takes `verbs`, and `resources` or `nonResourceURLs`",
                ));
            }
            let helm = spec.helm.iter().enumerate().map(|(index, HelmSpec { command, version })| {
                let words = shlex::split(command).unwrap_or_default();
                let parses = HelmRun::declared(&words, *version, &Release::new("", "", &[], &[]), &Location::default())
                    .is_some();
                let problem = "write `version: 3` or `4`, and a `command` such as `upgrade --atomic`";
                (parses && (3..=4).contains(version))
                    .then_some((words, *version))
                    .ok_or_else(|| self.mistake(&format!("{at}/helm/{index}"), problem))
            });
            let roles = spec.app_roles.iter().map(|file| Declaration::read_roles(&self.folder.join(file)));
            Ok(Declaration {
                account: account.clone(),
                location: self.locate(&at),
                rules: spec.needs.clone(),
                helm: helm.try_collect()?,
                application_roles: roles.flatten_ok().try_collect()?,
                complete: spec.complete.or((!spec.app_roles.is_empty()).then_some(true)),
            })
        };
        self.spec.accounts.iter().map(declare).collect()
    }

    pub fn suppressions(&self) -> Result<Vec<Suppression>> {
        let build = |(index, spec): (usize, &SuppressionSpec)| {
            let at = format!("/suppress/{index}");
            Suppression::new(spec.clone(), self.locate(&at), Vec::new()).map_err(|problem| self.mistake(&at, problem))
        };
        self.spec.suppress.iter().enumerate().map(build).collect()
    }

    pub fn severities(&self) -> Result<BTreeMap<RuleId, Severity>> {
        let read = |(rule, severity): (&String, &Severity)| {
            let id =
                rule.parse().map_err(|problem| self.mistake(&format!("/severity/{}", pointer_token(rule)), problem));
            Ok((id?, *severity))
        };
        self.spec.severity.iter().map(read).collect()
    }
}
