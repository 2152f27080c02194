//! A real kubectl succeeds with exactly the needs that we derive for it, and not with any one of them removed.

use std::collections::BTreeMap;
use std::process::{self, Output};
use std::time::Duration;
use std::{env, fs, thread};

use assert_cmd::Command;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::cluster::{Cluster, username};
use crate::support::{helm_rbac, json_report, project_path};

/// How many needs are taken away in turn, unless HELM_RBAC_LONG=1 asks for all.
const SAMPLE: usize = 25;
/// Stands for the namespace of each run, and names its cluster-scoped objects.
const PLACEHOLDER: &str = "trial";
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Deserialize)]
struct Table {
    fixtures: BTreeMap<String, Value>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    run: String,
    #[serde(default)]
    given: Vec<String>,
    setup: Option<String>,
    reaches: Option<String>,
}

fn read_yaml<T: serde::de::DeserializeOwned>(path: &str) -> T {
    let text = fs::read_to_string(project_path(path)).expect("the file is there");
    let mut value: serde_yaml::Value = serde_yaml::from_str(&text).expect("the file is YAML");
    value.apply_merge().expect("merge keys name maps");
    serde_yaml::from_value(value).expect("the file has the expected fields")
}

impl Table {
    fn objects(&self, case: &Case) -> Vec<Value> {
        let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "idle"}});
        [account].into_iter().chain(case.given.iter().map(|name| self.fixtures[name].clone())).collect()
    }

    /// The needs that `helm-rbac` derives for a pod that runs the case, without the tolerated ones.
    fn needs(&self, case: &Case) -> Vec<Value> {
        let container = json!({"name": "main", "image": "bash", "command": ["bash", "-c", case.run]});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "runner"},
                         "spec": {"serviceAccountName": "runner", "containers": [container]}});
        let manifest = self.objects(case).iter().chain([&pod]).join("\n---\n");
        let arguments = ["needs", "-", "-n", PLACEHOLDER, "--account", &format!("{PLACEHOLDER}/runner")];
        let (_, report) = json_report(helm_rbac().args(arguments).write_stdin(manifest));
        let needs = report["accounts"][0]["permissions"].as_array().expect("the account is listed");
        let required = needs.iter().filter(|need| need["refusal"] != "tolerated");
        required.unique_by(|need| (rule(need).to_string(), need["namespace"].to_string())).cloned().collect()
    }
}

/// The narrowest rule that meets a need.
fn rule(need: &Value) -> Value {
    if need["nonResourceURL"] == true {
        return json!({"verbs": [need["verb"]], "nonResourceURLs": [need["resource"]]});
    }
    let names = Vec::from_iter(need["name"].as_str());
    json!({"verbs": [need["verb"]], "apiGroups": [need["apiGroup"]], "resources": [need["resource"]], "resourceNames": names})
}

/// One run of a case, as an account that holds `granted`.
struct Trial<'a> {
    case: &'a Case,
    granted: Vec<&'a Value>,
    removed: Option<&'a Value>,
}

impl Trial<'_> {
    fn run(&self, number: usize, table: &Table, cluster: &Cluster, kubeconfig: &Value) -> Output {
        let namespace = format!("kubectl-{}-{number}", process::id());
        let own = |text: &str| text.replace(PLACEHOLDER, &namespace);
        let account = format!("{namespace}/runner");
        let mut objects = vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": PLACEHOLDER}})];
        objects.extend(table.objects(self.case));
        objects.iter_mut().for_each(|object| object["metadata"]["namespace"] = PLACEHOLDER.into());
        let scopes = self.granted.iter().into_group_map_by(|need| need["namespace"].as_str());
        for (scope, needs) in &scopes {
            let kind = if scope.is_some() { "Role" } else { "ClusterRole" };
            let name = format!("{PLACEHOLDER}-runner");
            let marker = json!({"verbs": ["get"], "apiGroups": [""], "resources": [kind.to_lowercase() + "-marker"]});
            let rules = needs.iter().map(|need| rule(need)).chain([marker]).collect_vec();
            let (version, metadata) = (format!("{RBAC}/v1"), json!({"name": name, "namespace": scope}));
            objects.push(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "rules": rules}));
            objects.push(json!({"apiVersion": version, "kind": format!("{kind}Binding"), "metadata": metadata,
                                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
                                "subjects": [{"kind": "ServiceAccount", "name": "runner", "namespace": PLACEHOLDER}]}));
        }
        cluster.apply(&own(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()));
        for scope in scopes.keys() {
            let marker = if scope.is_some() { "role-marker" } else { "clusterrole-marker" };
            await_grant(cluster, &account, marker, &own(scope.unwrap_or("default")));
        }
        let mut kubeconfig = kubeconfig.clone();
        kubeconfig["contexts"][0]["context"]["namespace"] = namespace.as_str().into();
        if let Some(setup) = &self.case.setup {
            let output = bash(&own(setup), &kubeconfig);
            assert!(output.status.success(), "{setup}: {output:?}");
        }
        // A token, since `--as` cannot be tried by an account that is itself impersonated.
        if self.case.run.contains("--as ") {
            cluster.kubectl().args(["create", "serviceaccount", "runner", "-n", &namespace]).assert().success();
            let token = cluster.kubectl().args(["create", "token", "runner", "-n", &namespace]).assert().success();
            kubeconfig["users"][0]["user"]["token"] = String::from_utf8_lossy(&token.get_output().stdout).trim().into();
        } else {
            kubeconfig["users"][0]["user"]["as"] = username(&account).into();
        }
        let patience = if self.removed.is_some() { "3s" } else { "100s" };
        bash(&format!("PATIENCE={patience}\n{}", own(&self.case.run)), &kubeconfig)
    }

    /// How the run disagrees with us, if it does.
    fn disagreement(&self, output: &Output) -> Option<String> {
        let errors = String::from_utf8_lossy(&output.stderr);
        let worked = self.case.reaches.as_ref().map_or(output.status.success(), |sign| errors.contains(sign));
        let problem = match self.removed {
            None if !worked => "fails with every need granted".to_owned(),
            Some(need) if need["refusal"] == "silent" && !(worked && errors.contains("forbidden")) => {
                format!("is not refused silently without {}", rule(need))
            }
            Some(need) if need["refusal"] != "silent" && worked => format!("works without {}", rule(need)),
            _ => return None,
        };
        Some(format!("`{}` {problem}\n{errors}", self.case.run.trim()))
    }
}

/// The authorizer learns of a new role or binding a moment after it is written.
fn await_grant(cluster: &Cluster, account: &str, resource: &str, namespace: &str) {
    let is_granted = |_| {
        let granted =
            cluster.kubectl_as(account).args(["auth", "can-i", "get", resource, "-n", namespace]).ok().is_ok();
        if !granted {
            thread::sleep(Duration::from_millis(100));
        }
        granted
    };
    assert!((0..600).any(is_granted), "{account} never got its role");
}

fn bash(script: &str, kubeconfig: &Value) -> Output {
    let file = NamedTempFile::new().expect("a temporary file");
    fs::write(&file, kubeconfig.to_string()).expect("the file can be written");
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", script]).env("KUBECONFIG", file.path()).timeout(Duration::from_secs(120));
    command.output().expect("bash starts")
}

#[test]
fn each_command_needs_exactly_what_we_derive() {
    let Some(cluster) = Cluster::sealed() else { return };
    let view = cluster.kubectl().args(["config", "view", "--raw", "--output", "json"]).assert().success();
    let kubeconfig: Value = serde_json::from_slice(&view.get_output().stdout).expect("kubectl prints JSON");
    let table: Table = read_yaml("tests/cluster/kubectl.yaml");
    let needs: Vec<Vec<Value>> = table.cases.par_iter().map(|case| table.needs(case)).collect();

    let (mut trials, mut removals) = (Vec::new(), Vec::new());
    for (case, needs) in table.cases.iter().zip(&needs) {
        trials.push(Trial { case, granted: needs.iter().collect(), removed: None });
        for removed in needs {
            let granted = needs.iter().filter(|need| *need != removed).collect();
            removals.push(Trial { case, granted, removed: Some(removed) });
        }
    }
    assert!(removals.len() > table.cases.len(), "most commands need something");
    if env::var("HELM_RBAC_LONG").as_deref() != Ok("1") {
        fastrand::Rng::with_seed(1).shuffle(&mut removals);
        removals.truncate(SAMPLE);
    }
    println!("{} scripts with all their needs, {} with one removed", trials.len(), removals.len());
    trials.append(&mut removals);

    let judge =
        |(number, trial): (usize, &Trial)| trial.disagreement(&trial.run(number, &table, &cluster, &kubeconfig));
    let disagreements: Vec<String> = trials.par_iter().enumerate().filter_map(judge).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn every_modelled_command_has_a_case() {
    let (table, facts): (Table, Value) = (read_yaml("tests/cluster/kubectl.yaml"), read_yaml("data/kubectl.yaml"));
    let is_tried = |name: &&String| table.cases.iter().any(|case| case.run.contains(&format!("kubectl {name}")));
    let untried = facts["commands"].as_object().expect("a map").keys().filter(|name| !is_tried(name)).collect_vec();
    assert!(untried.is_empty(), "{untried:?}");
}
