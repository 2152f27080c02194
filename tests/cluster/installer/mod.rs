//! The role of `suggest --installer` is enough, and has nothing to spare: real Helm on a real API server says so.
//!
//! `HELM_RBAC_LONG=1` runs every combination. `HELM_RBAC_CHARTS` is a path list to try instead of the bundled charts.

mod pods;
mod trial;

use std::env;
use std::path::{Path, PathBuf};

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{chart, helm3, helm4, project_path};
use pods::Readiness;
use trial::Trial;

/// Helm's major version, and whether it waits.
const WAYS: [(u8, bool); 4] = [(3, false), (4, true), (3, true), (4, false)];

fn is_long() -> bool {
    env::var_os("HELM_RBAC_LONG").is_some()
}

fn trial<'a>(cluster: &'a Cluster, chart: &'a Path, (major, waits): (u8, bool), name: String) -> Trial<'a> {
    Trial { cluster, chart, helm: if major == 3 { helm3() } else { helm4() }, waits, values: &[], name }
}

/// The trials mostly wait, so there are more of them at once than there are cores.
fn each<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().expect("threads start");
    pool.install(|| items.par_iter().with_max_len(1).enumerate().map(|(index, item)| work(index, item)).collect())
}

fn charts() -> Vec<PathBuf> {
    if let Some(paths) = env::var_os("HELM_RBAC_CHARTS") {
        return env::split_paths(&paths).collect();
    }
    let walk = walkdir::WalkDir::new(project_path("charts-under-test")).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != "charts").flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.join("Chart.yaml").is_file()).collect()
}

#[test]
fn the_role_carries_every_bundled_chart_through_its_life() {
    let Some(cluster) = Cluster::sealed() else { return };
    let (_readiness, charts) = (Readiness::for_marked("life-"), charts());
    assert!(!charts.is_empty());
    let failures = each(&charts, |index, chart| {
        // One chart's trials take turns, since it may have objects whose names do not follow the release's.
        let ways = WAYS.iter().enumerate().filter(|(way, _)| is_long() || *way == index % WAYS.len());
        let failure = |(number, way): (usize, &(u8, bool))| {
            let trial = trial(&cluster, chart, *way, format!("life-{index}-{number}"));
            trial.run(&trial.suggestion(&[])).err().map(|error| format!("{}, {way:?}: {error}", chart.display()))
        };
        ways.filter_map(failure).collect_vec()
    });
    assert!(failures.iter().all(Vec::is_empty), "{}", failures.concat().join("\n"));
}

/// Names that change with the revision, an object that only an upgrade has, a namespace of the chart's own, a
/// binding to a built-in role, a hook that binds a role before it exists, and a wildcard.
const AWKWARD: &str = r#"
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-{{ .Release.Revision }}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade,pre-rollback", helm.sh/hook-delete-policy: hook-succeeded}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "settings-{{ .Chart.Version }}"}
{{- if .Release.IsUpgrade }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: upgraded}
{{- end }}
---
apiVersion: v1
kind: Namespace
metadata: {name: "{{ .Release.Name }}-jobs"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewers, namespace: "{{ .Release.Name }}-jobs"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: viewers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: early, annotations: {helm.sh/hook: pre-install}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wild}
subjects: [{kind: Group, name: viewers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: wild}
rules: [{apiGroups: [example.com], resources: ["*"], verbs: ["*"]}]
"#;

#[test]
fn the_role_allows_for_changing_names_new_namespaces_and_wildcards() {
    let Some(cluster) = Cluster::sealed() else { return };
    let (_readiness, folder) = (Readiness::for_marked("odd-"), chart(&[("templates/all.yaml", AWKWARD)]));
    let cases = iproduct!([false, true], WAYS).enumerate().filter(|(index, _)| is_long() || [0, 7].contains(index));
    let outcomes = each(&cases.collect_vec(), |_, (index, (escalates, way))| {
        let trial = trial(&cluster, folder.path(), *way, format!("odd-{index}"));
        let rbac = trial.suggestion(if *escalates { &["--escalate"] } else { &[] });
        assert_eq!(json!(rbac).to_string().contains("\"*\""), !escalates);
        trial.run(&rbac).map_err(|error| format!("{way:?}, --escalate {escalates}: {error}"))
    });
    assert!(outcomes.iter().all(Result::is_ok), "{outcomes:#?}");
}

/// Admission policies whose parameters are a ConfigMap by name, LimitRanges by label, and a kind of the chart's own.
const POLICIES: &str = r#"
{{- $group := printf "%s.example.com" .Release.Name }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: "quotas.{{ $group }}"}
spec:
  group: {{ $group }}
  scope: Cluster
  names: {kind: Quota, plural: quotas}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
{{- range $kind, $version := dict "ConfigMap" "v1" "LimitRange" "v1" "Quota" (printf "%s/v1" $group) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: "{{ $.Release.Name }}-{{ lower $kind }}", labels: {chart: "{{ $.Chart.Version }}"}}
spec:
  paramKind: {apiVersion: {{ $version }}, kind: {{ $kind }}}
  matchConstraints:
    resourceRules: [{apiGroups: [{{ $group }}], apiVersions: [v1], operations: [CREATE], resources: [quotas]}]
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: "{{ $.Release.Name }}-{{ lower $kind }}", labels: {chart: "{{ $.Chart.Version }}"}}
spec:
  policyName: {{ $.Release.Name }}-{{ lower $kind }}
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    {{ if eq $kind "LimitRange" }}selector: {}{{ else }}name: limits{{ end }}
    {{ if ne $kind "Quota" }}namespace: {{ $.Release.Namespace }}{{ end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: limits}
"#;

#[test]
fn the_role_may_read_the_parameters_of_admission_policies_and_must() {
    let Some(cluster) = Cluster::sealed() else { return };
    let folder = chart(&[("templates/all.yaml", POLICIES)]);
    let cases = [(3, None), (4, None), (3, Some("get")), (4, Some("list"))];
    each(&cases, |index, (major, without)| {
        let trial = trial(&cluster, folder.path(), (*major, false), format!("params-{index}"));
        let mut rbac = trial.suggestion(&[]);
        let Some(verb) = without else { return assert_eq!(trial.run(&rbac), Ok(()), "Helm {major}") };
        let taken = verbs_of(&rbac).into_iter().find(|it| it.2 == "limitranges" && it.3 == *verb);
        take_out(&mut rbac, &taken.expect("the suggestion has the verb"));
        let error = trial.run(&rbac).expect_err("the server refuses");
        assert!(error.contains(&format!("\"{verb}\" permission on")), "{error}");
    });
}

/// Each (role, rule, resource, verb) of a suggestion, the first two by index.
fn verbs_of(rbac: &[Value]) -> Vec<(usize, usize, Value, Value)> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let rules = rbac
        .iter()
        .enumerate()
        .flat_map(|(role, it)| items(&it["rules"]).into_iter().enumerate().map(move |it| (role, it)));
    let split = |(role, (at, rule)): (usize, (usize, Value))| {
        iproduct!(items(&rule["resources"]), items(&rule["verbs"]))
            .map(move |(resource, verb)| (role, at, resource, verb))
    };
    rules.flat_map(split).collect()
}

fn take_out(rbac: &mut [Value], (role, at, resource, verb): &(usize, usize, Value, Value)) {
    let rules = rbac[*role]["rules"].as_array_mut().expect("a role has rules");
    let (mut others, mut narrowed) = (rules[*at].clone(), rules.remove(*at));
    others["resources"].as_array_mut().expect("a list").retain(|it| it != resource);
    narrowed["resources"] = json!([resource]);
    narrowed["verbs"].as_array_mut().expect("a list").retain(|it| it != verb);
    rules.extend(
        [others, narrowed].into_iter().filter(|rule| rule["resources"] != json!([]) && rule["verbs"] != json!([])),
    );
}

#[test]
fn the_demo_cannot_do_without_any_one_verb() {
    let Some(cluster) = Cluster::sealed() else { return };
    let (_readiness, demo) = (Readiness::for_marked("less-"), project_path("charts-under-test/edge-agent"));
    let with_gpu = |way, name| Trial { values: &["--set", "gpu.enabled=true"], ..trial(&cluster, &demo, way, name) };
    // A failure shows something only if the whole role does not fail.
    let count = |way: (u8, bool)| {
        let control = with_gpu(way, format!("less-none-{}-{}", way.0, way.1));
        let rbac = control.suggestion(&[]);
        assert_eq!(control.run(&rbac), Ok(()));
        verbs_of(&rbac).len()
    };
    let ways = WAYS.into_iter().filter(|way| is_long() || *way == (3, true));
    let cases =
        ways.flat_map(|way| (0..count(way)).map(move |verb| (way, verb))).step_by(if is_long() { 1 } else { 9 });
    let outcomes = each(&cases.collect_vec(), |index, (way, verb)| {
        let trial = with_gpu(*way, format!("less-{index}"));
        let mut rbac = trial.suggestion(&[]);
        let taken = verbs_of(&rbac).swap_remove(*verb);
        take_out(&mut rbac, &taken);
        // With only one of these two, Helm 4's watcher is a race that it often wins.
        let is_race = *way == (4, true) && (taken.3 == "list" || taken.3 == "watch");
        let outcome = trial.run(&rbac);
        println!("{way:?} without {} on {}: {:.150}", taken.3, taken.2, format!("{outcome:?}"));
        let is_refused =
            outcome.is_err_and(|error| ["forbidden", " left ", "failed to delete"].iter().any(|it| error.contains(it)));
        (!is_refused && !is_race).then(|| format!("{way:?} can do without {} on {}", taken.3, taken.2))
    });
    assert!(!outcomes.is_empty() && outcomes.iter().all(Option::is_none), "{}", outcomes.iter().flatten().join("\n"));
}
