//! A `helm` command line, read for what decides its API calls.

use std::collections::HashMap;

use super::FACTS;
use crate::manifest::{Known, Location, Object, Release};
use crate::needs::Purpose;
use crate::needs::{Call, Container, Gap, Image, Need, Word};
use crate::rbac::Permission;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Operation {
    Install,
    Upgrade,
    Rollback,
    Uninstall,
    Test,
    /// `list`, `status`, `history` and `get`.
    #[value(skip)]
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    HooksOnly,
    Legacy,
    Watcher,
}

#[derive(Clone, Debug)]
pub struct HelmRun {
    pub operation: Operation,
    /// "helm upgrade".
    pub asker: String,
    pub major: u8,
    /// None where only the major version is known, which then stands for its newest release.
    minor: Option<u8>,
    pub is_on_this_release: bool,
    /// Where the release records are. None if that is only known at run time.
    pub namespace: Option<String>,
    /// `secrets` or `configmaps`. None for a driver that keeps records outside the cluster.
    pub records: Option<&'static str>,
    /// Undoes a failure: `--atomic` or `--rollback-on-failure`.
    pub atomic: bool,
    pub dry_run: bool,
    pub prunes_history: bool,
    pub location: Location,
    pub gaps: Vec<Gap>,
    flags: HashMap<String, Word>,
}

/// Why a call gives no [`HelmRun`].
pub enum NotARun {
    Offline,
    Unknown(Gap),
}

impl HelmRun {
    pub fn in_container(call: &Call, container: &Container) -> Result<Self, NotARun> {
        let release = container.release;
        // Rendered manifests do not come with their release's name, but Helm's usual label has it.
        let labelled = container.workload.object.labels()["app.kubernetes.io/instance"].as_str();
        let is_this_release = |namespace: &str, name: &str| {
            (name == release.name && namespace == release.namespace)
                || (Some(name) == labelled && namespace == container.namespace())
        };
        let (major, minor) = Self::version_in(&container.image).unzip();
        let run = Self::parse(call, major, container.namespace(), is_this_release)?;
        Ok(Self { minor: minor.flatten(), ..run })
    }

    /// `major` is None where the image does not say. `namespace` is the pod's.
    fn parse(
        call: &Call,
        major: Option<u8>,
        namespace: &str,
        is_this_release: impl Fn(&str, &str) -> bool,
    ) -> Result<Self, NotARun> {
        let (positional, flags) = split(&call.args);
        let gap = |reason: String| Gap::new(reason, call.location.clone());
        let Some(command) = positional.first() else { return Err(NotARun::Offline) };
        let asker = format!("helm {command}");
        let operation = match command.known().unwrap_or_default() {
            "install" => Operation::Install,
            "upgrade" => Operation::Upgrade,
            "rollback" => Operation::Rollback,
            "uninstall" | "delete" | "del" | "un" => Operation::Uninstall,
            "test" => Operation::Test,
            "list" | "ls" | "status" | "history" | "hist" | "get" => Operation::Read,
            name if FACTS.offline_commands.iter().any(|offline| offline == name) => return Err(NotARun::Offline),
            _ => return Err(NotARun::Unknown(gap(format!("`{asker}` is not a command that we know")))),
        };
        let is_set =
            |name: &String| flags.get(name).or(call.env.get(name)).is_some_and(|value| !value.raw().is_empty());
        if let Some(name) = FACTS.other_identity.iter().find(|name| is_set(name)) {
            return Err(NotARun::Unknown(gap(format!("{name} points `{asker}` at another cluster or identity"))));
        }
        let setting =
            |flag: &str, variable: &str| flags.get(flag).or(call.env.get(variable)).filter(|w| !w.raw().is_empty());
        let namespace =
            setting("--namespace", "HELM_NAMESPACE").map_or(Some(namespace), Word::known).map(str::to_owned);
        let name = positional.get(if command.raw() == "get" { 2 } else { 1 });
        let names_strategy =
            flags.get("--wait").is_some_and(|wait| ["legacy", "watcher", "hookOnly"].contains(&wait.raw()));
        let has_helm4_flag = names_strategy || FACTS.helm4_flags.iter().any(|flag| flags.contains_key(flag));
        let mut run = Self {
            operation,
            major: major.unwrap_or(if has_helm4_flag { 4 } else { 3 }),
            minor: None,
            is_on_this_release: namespace
                .as_deref()
                .zip(name.and_then(|name| name.known()))
                .is_some_and(|(namespace, name)| is_this_release(namespace, name)),
            records: match call.env.get("HELM_DRIVER").map_or("", Word::raw) {
                "configmap" | "configmaps" => Some("configmaps"),
                "memory" | "sql" => None,
                _ => Some("secrets"),
            },
            atomic: false,
            dry_run: flags.get("--dry-run").is_some_and(|mode| !["false", "none"].contains(&mode.raw())),
            prunes_history: setting("--history-max", "HELM_MAX_HISTORY").is_none_or(|most| most.raw() != "0"),
            location: call.location.clone(),
            gaps: Vec::new(),
            namespace,
            asker,
            flags,
        };
        run.atomic = run.has("--atomic") || run.has("--rollback-on-failure");
        // The account exists because the release does, so installing it again can only be another release.
        run.is_on_this_release &= operation != Operation::Install;
        if run.namespace.is_none() {
            run.gaps.push(gap(format!("the namespace of `{}` is only known at run time", run.asker)));
        }
        if major.is_none() && !has_helm4_flag && operation != Operation::Read {
            run.gaps.push(gap("the image does not say which Helm it has; we assume Helm 3".to_owned()));
        }
        if positional.iter().skip(3).any(|word| word.known().is_none()) {
            run.gaps.push(gap(format!("some flags of `{}` are only known at run time", run.asker)));
        }
        Ok(run)
    }

    /// A command that someone runs on `release`, given as its words without the release and chart.
    pub fn declared(words: &[String], major: u8, release: &Release, location: &Location) -> Option<Self> {
        let args = words.iter().skip_while(|word| *word == "helm").map(|word| word.as_str().into()).collect();
        let call = Call { args, location: location.clone(), ..Call::default() };
        let run = Self::parse(&call, Some(major), &release.namespace, |_, _| true).ok()?;
        Some(Self { is_on_this_release: true, ..run })
    }

    /// Helm's major and minor version, where the image's tag is Helm's own.
    fn version_in(image: &Image) -> Option<(u8, Option<u8>)> {
        let tag = image.tag.as_deref().unwrap_or_default();
        let version =
            if image.name().contains("helm") { Some(tag) } else { tag.split_once("helm").map(|(_, rest)| rest) }?;
        let mut numbers = version.trim_start_matches(['v', '-', '_']).split(['.', '-']).map(|part| part.parse().ok());
        let major = numbers.next()?.filter(|major| (3..=4).contains(major))?;
        Some((major, numbers.next().flatten()))
    }

    /// The same command in an image with Helm 4, which keeps a release of Helm 3 client-side.
    pub fn under_helm4(&self) -> Self {
        let mut run = Self { major: 4, minor: None, ..self.clone() };
        run.flags.insert("--server-side".to_owned(), "false".into());
        run
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.get(flag).is_some_and(|value| value.raw() != "false")
    }

    pub fn flag(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(Word::raw)
    }

    pub fn wait(&self) -> Wait {
        match self.flag("--wait") {
            _ if self.major < 4 && (self.atomic || self.has("--wait")) => Wait::Legacy,
            Some("legacy") => Wait::Legacy,
            _ if self.atomic => Wait::Watcher,
            None | Some("false" | "hookOnly") => Wait::HooksOnly,
            Some(_) => Wait::Watcher,
        }
    }

    /// Whether hooks are awaited by the means of Helm 3.
    pub fn has_legacy_waiter(&self) -> bool {
        self.major < 4 || self.wait() == Wait::Legacy
    }

    /// After 4.2, an uninstall reads each object to see that it is still the release's, and leaves what it cannot read.
    pub fn checks_owner_before_delete(&self) -> bool {
        self.major >= 4 && self.minor.is_none_or(|minor| minor > 2)
    }

    pub fn replaces(&self) -> bool {
        self.has("--force") || self.has("--force-replace")
    }

    /// Helm 4 applies server-side, unless told not to or the release began under Helm 3, which we cannot see.
    pub fn is_server_side(&self) -> bool {
        self.major >= 4 && self.flag("--server-side") != Some("false") && !self.replaces()
    }

    pub(super) fn need(&self, permission: Permission, purpose: impl Into<Purpose>) -> Need {
        Need::new(permission, &self.asker, purpose, self.location.clone())
    }

    pub(super) fn need_for(&self, object: &Object, permission: Permission, purpose: impl Into<Purpose>) -> Need {
        Need {
            object: Some(object.id.clone()),
            guessed: object.resource.known == Known::Guessed,
            ..Need::new(permission, &self.asker, purpose, object.location())
        }
    }
}

/// Positional words, and flags by their long name. A flag with no value is `true`.
fn split(args: &[Word]) -> (Vec<&Word>, HashMap<String, Word>) {
    let (mut positional, mut flags) = (Vec::new(), HashMap::new());
    let mut words = args.iter().peekable();
    while let Some(word) = words.next() {
        let raw = word.raw();
        let (name, value) = match raw.split_once('=') {
            _ if !raw.starts_with('-') || raw == "-" => {
                positional.push(word);
                continue;
            }
            Some((name, value)) => (name, Word::from(value)),
            // This takes a value in `upgrade` and `rollback`, and none in `install`.
            None if raw == "--server-side" => {
                let value = words.next_if(|next| ["true", "false", "auto"].contains(&next.raw()));
                (raw, value.cloned().unwrap_or("true".into()))
            }
            None if FACTS.flags_with_value.iter().any(|flag| flag == raw) => {
                (raw, words.next().cloned().unwrap_or_default())
            }
            None => raw.strip_prefix("-n").map_or((raw, "true".into()), |namespace| ("-n", namespace.into())),
        };
        let long = match name {
            "-n" => "--namespace",
            "-i" => "--install",
            "-A" => "--all-namespaces",
            other => other,
        };
        flags.insert(long.to_owned(), value);
    }
    (positional, flags)
}
