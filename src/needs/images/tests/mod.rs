//! A harness that runs profiles over one container, written as YAML.

mod engine;
mod format;
mod programs;

use serde_json::{Value, json};

use super::*;
use crate::manifest::Release;
use crate::needs::{Matching, Need, Refusal, shell};
use crate::rbac::{Account, Policy};

/// A DaemonSet `agent` in `apps` with one container.
struct Pod {
    container: Value,
    files: Value,
    others: String,
    profiles: Profiles,
}

/// The image and its arguments, split as a shell would. With no tag, a shipped profile's image has the checked version.
fn pod(command_line: &str) -> Pod {
    let mut words = shlex::split(command_line).unwrap();
    let image = Image::parse(&words[0]);
    let profile = SHIPPED.iter().filter(|profile| profile.images.iter().any(|name| is_image(name, &image)));
    if let Some(checked) = profile.filter_map(|profile| profile.checked_up_to.as_ref()).find(|_| image.tag.is_none()) {
        words[0] = format!("{}:{}", image.repository, checked.written);
    }
    let container = json!({"name": "main", "image": words[0], "args": words[1..], "env": [], "volumeMounts": []});
    Pod { container, files: json!({}), others: String::new(), profiles: Profiles::default() }
}

impl Pod {
    fn env(mut self, name: &str, value: &str) -> Self {
        self.container["env"].as_array_mut().unwrap().push(json!({"name": name, "value": value}));
        self
    }

    fn set(mut self, field: &str, value: &str) -> Self {
        self.container[field] = yaml::parse(value).unwrap();
        self
    }

    fn file(mut self, path: &str, text: &str) -> Self {
        let key = path.rsplit('/').next().unwrap();
        self.files[key] = text.into();
        let mount = json!({"name": "files", "mountPath": path, "subPath": key});
        self.container["volumeMounts"].as_array_mut().unwrap().push(mount);
        self
    }

    fn beside(self, manifests: &str) -> Self {
        Self { others: manifests.to_owned(), ..self }
    }

    /// Adds a complete profile for the image `app`.
    fn rules(self, rules: &str) -> Self {
        self.profile(&format!("{{version: 1, name: app, images: [app], complete: true, rules: {rules}}}"))
    }

    fn profile(self, profile: &str) -> Self {
        Self { profiles: Profiles::new(vec![yaml::parse_typed(profile).unwrap()]).unwrap(), ..self }
    }

    fn release(&self) -> Release {
        let volumes = json!([{"name": "files", "configMap": {"name": "files"}},
                             {"name": "secret", "secret": {"secretName": "secret"}}]);
        let template = json!({"spec": {"containers": [self.container], "volumes": volumes}});
        let workload = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"},
                              "spec": {"template": template}});
        let files = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": self.files});
        Release::from_yaml(&format!("{workload}\n---\n{files}\n---\n{}", self.others))
    }

    fn derived(&self) -> Option<Derived> {
        let release = self.release();
        let workload = release.workloads().next().unwrap();
        let container = Container::all_of(&release, &workload).next().unwrap();
        self.profiles.needs(&shell::trace(&container).unwrap().calls[0], &container)
    }

    /// Each need as text, with `~` before a tolerated one and `?` after one of unknown name; then each gap after `!`.
    fn lines(&self) -> Vec<String> {
        let derived = self.derived().expect("a profile applies");
        let line = |need: &Need| {
            let before = if need.refusal == Refusal::Tolerated { "~" } else { "" };
            let after = if need.matching == Matching::SomeName { "?" } else { "" };
            format!("{before}{}{after}", need.permission).replace('"', "'")
        };
        derived.needs.iter().map(line).chain(derived.gaps.iter().map(|gap| format!("!{}", gap.reason))).collect()
    }

    #[track_caller]
    fn is(&self, expected: &[&str]) {
        assert_eq!(self.lines(), expected);
    }

    #[track_caller]
    fn has(&self, expected: &[&str]) -> &Self {
        let lines = self.lines();
        let absent = expected.iter().filter(|line| !lines.iter().any(|found| found == *line)).collect_vec();
        assert!(absent.is_empty(), "{absent:?} not in {lines:#?}");
        self
    }

    /// No required need or gap has any of these in its text.
    #[track_caller]
    fn lacks(&self, parts: &[&str]) -> &Self {
        let mut lines = self.lines();
        lines.retain(|line| !line.starts_with('~') && parts.iter().any(|part| line.contains(part)));
        assert!(lines.is_empty(), "unwanted: {lines:#?}");
        self
    }

    /// Whether every required need is met when the account has just this rule, in this namespace.
    fn gets_by_with(self, namespace: &str, rule: &str) -> bool {
        let head = format!("apiVersion: rbac.authorization.k8s.io/v1, metadata: {{name: r, namespace: {namespace}}}");
        let pod = self.beside(&format!(
            "{{{head}, kind: Role, rules: [{rule}]}}\n---\n{{{head}, kind: RoleBinding, \
             roleRef: {{kind: Role, name: r}}, subjects: [{{kind: ServiceAccount, name: default, namespace: apps}}]}}"
        ));
        let grants = Policy::new(pod.release().all_objects()).grants(&Account::new("apps", "default"));
        pod.derived().unwrap().needs.iter().all(|need| need.refusal == Refusal::Tolerated || need.is_met(&grants))
    }
}
