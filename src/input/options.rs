//! The flags that say how to render, and what else is known.

use std::path::{Path, PathBuf};

use crate::admission;
use crate::error::Failure;
use crate::matrix::Mode;
use crate::render::{Overlay, UserValues, ValuesFile};
use crate::text;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Rendering")]
pub struct Options {
    /// A values file, on top of every variant
    #[arg(short = 'f', long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// As in Helm, on top of every variant
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// As in Helm
    #[arg(long, value_name = "KEY=TEXT")]
    pub set_string: Vec<String>,
    /// As in Helm
    #[arg(long, value_name = "KEY=JSON")]
    pub set_json: Vec<String>,
    /// As in Helm
    #[arg(long, value_name = "KEY=FILE")]
    pub set_file: Vec<String>,
    /// The release's name [default: release-name]
    #[arg(long, value_name = "NAME", overrides_with = "release")]
    pub release: Option<String>,
    /// The release's namespace [default: default]
    #[arg(short, long, overrides_with = "namespace")]
    pub namespace: Option<String>,
    /// The Kubernetes version that templates see [default: 1.34.0]
    #[arg(long, value_name = "VERSION", overrides_with = "kube_version")]
    pub kube_version: Option<String>,
    /// API versions that templates see
    #[arg(short, long, value_name = "GROUP/VERSION", value_delimiter = ',')]
    pub api_versions: Vec<String>,
    /// API versions that the cluster lacks
    #[arg(long, value_name = "GROUP/VERSION", value_delimiter = ',')]
    pub absent_api_versions: Vec<String>,
    /// What every render takes as given
    #[arg(long, value_name = "STATE", value_delimiter = ',')]
    pub assume: Vec<Assumption>,
    /// Which variants to render
    #[arg(long, value_name = "MODE", default_value = "auto")]
    pub matrix: Mode,
    /// The most renders that exploring one chart may spend [default: 120]
    #[arg(long, value_name = "COUNT")]
    pub max_renders: Option<usize>,
    /// The time that one render may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    pub render_timeout: u64,
    /// The config file [default: the nearest .helm-rbac.yaml, up to the repository's root]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Let Helm download dependencies, and a chart named as oci://... or REPO/NAME
    #[arg(long)]
    pub fetch: bool,
    /// The version of the chart to download [default: the latest]
    #[arg(long, requires = "fetch")]
    pub version: Option<String>,
    /// The findings that are accepted [default: .helm-rbac-baseline.yaml in the chart]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Manifests that the cluster already has: roles, CRDs, namespaces, policies
    #[arg(long, value_name = "PATH", help_heading = "The cluster")]
    pub with: Vec<PathBuf>,
    /// The application's Go source [default: the chart's repository]
    #[arg(long, value_name = "DIR", help_heading = "Evidence")]
    pub source: Option<PathBuf>,
    /// Read no Go source
    #[arg(long, conflicts_with = "source", help_heading = "Evidence")]
    pub no_source: bool,
    /// The application's own generated role, such as kubebuilder's role.yaml: all that the account needs
    #[arg(long, value_name = "ACCOUNT=FILE", value_parser = account_and_file, help_heading = "Evidence")]
    pub app_role: Vec<(String, PathBuf)>,
    /// A Kubernetes audit log, as JSON lines
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub audit_log: Vec<PathBuf>,
    /// Any log with "is forbidden: User ..." lines
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub log: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "The cluster")]
    pub admission: admission::Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Assumption {
    /// The release is being upgraded, and not installed
    Upgrade,
    /// Each `lookup` finds an object
    LookupsFound,
}

fn account_and_file(text: &str) -> Result<(String, PathBuf), String> {
    let (account, file) =
        text.split_once('=').ok_or("write ACCOUNT=FILE, as in apps/operator=config/rbac/role.yaml")?;
    Ok((account.to_owned(), file.into()))
}

impl Options {
    /// What the flags say of the cluster and the release, beyond what Helm's own flags can.
    pub fn assumptions(&self) -> Overlay {
        Overlay {
            absent_api_versions: self.absent_api_versions.iter().cloned().collect(),
            is_upgrade: self.assume.contains(&Assumption::Upgrade),
            lookups_found: self.assume.contains(&Assumption::LookupsFound),
            ..Overlay::default()
        }
    }

    /// Helm takes several files in one `-f`.
    pub fn values_files(&self) -> Vec<PathBuf> {
        let listed = |path: &PathBuf| match path.exists() {
            true => vec![path.clone()],
            false => path.to_string_lossy().split(',').map(PathBuf::from).collect(),
        };
        self.values.iter().flat_map(listed).collect()
    }

    /// Reads the values flags. A file among `known` is not read again, since it may be a pipe.
    pub(super) fn user_values(&self, known: &[ValuesFile]) -> Result<UserValues, Failure> {
        let mut user = UserValues::default();
        for path in self.values_files() {
            user.files.push(match known.iter().find(|file| file.label == text::display_path(&path)) {
                Some(file) => file.clone(),
                None if path == Path::new("-") => ValuesFile::new("-".to_owned(), text::read_stdin()?)?,
                None => ValuesFile::read(&path)?,
            });
        }
        let flags = [
            ("--set-json", &self.set_json),
            ("--set", &self.set),
            ("--set-string", &self.set_string),
            ("--set-file", &self.set_file),
        ];
        for (flag, assignments) in flags {
            assignments.iter().for_each(|assignment| user.add_flag(flag, assignment));
        }
        Ok(user)
    }

    /// Each key of `--set-file`, with its file.
    pub fn set_files(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let assignments = self.set_file.iter().flat_map(|listed| listed.split(','));
        assignments.filter_map(|it| it.rsplit_once('=')).map(|(key, file)| (key, file.into()))
    }

    /// The start of a command that renders `input` once as this run does, but for the values, which may be secret.
    pub fn reproduction(&self, input: &str) -> Vec<String> {
        let mut words: Vec<String> = ["helm-rbac", "audit", input, "--matrix", "none"].map(str::to_owned).into();
        let texts = [
            ("--release", &self.release),
            ("-n", &self.namespace),
            ("--kube-version", &self.kube_version),
            ("--version", &self.version),
        ];
        let texts = texts.into_iter().filter_map(|(flag, value)| Some((flag, value.clone()?)));
        let lists = [
            ("--config", self.config.as_slice()),
            ("--source", self.source.as_slice()),
            ("--with", &self.with),
            ("--audit-log", &self.audit_log),
            ("--log", &self.log),
        ];
        let paths = lists
            .into_iter()
            .flat_map(|(flag, paths)| paths.iter().map(move |path| (flag, path.display().to_string())));
        let roles = self.app_role.iter().map(|(account, file)| ("--app-role", format!("{account}={}", file.display())));
        let versions = self.api_versions.iter().map(|version| ("--api-versions", version.clone()));
        words
            .extend(texts.chain(paths).chain(roles).chain(versions).flat_map(|(flag, value)| [flag.to_owned(), value]));
        words.extend(self.no_source.then(|| "--no-source".to_owned()));
        words.extend(self.assumptions().args());
        words.extend(self.fetch.then(|| "--fetch".to_owned()));
        words.extend(self.admission.flags());
        words
    }
}
