//! On random policies, the binary and the API server allow the same requests and refuse the same writes.

mod world;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;
use std::{env, fs, thread};

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::{Cluster, username};
use crate::support::{helm_rbac, json_report};
use world::{RBAC, Request, Target, World, object};

const REQUESTS_PER_WORLD: usize = 400;
const WRITES_PER_ACCOUNT: usize = 25;

fn seeds(usual: u64) -> Range<u64> {
    0..if env::var_os("HELM_RBAC_LONG").is_some() { 10 * usual } else { usual }
}

#[test]
fn requests_get_the_answer_of_a_subject_access_review() {
    let Some(cluster) = Cluster::sealed() else { return };
    let mut worlds: Vec<_> = seeds(25).map(|seed| World::new("review", seed)).collect();
    let policies: Vec<_> = worlds.iter_mut().map(World::objects).collect();
    install(&cluster, "review", &policies.concat());

    let mut tally = Tally::default();
    for (world, policy) in worlds.iter_mut().zip(&policies) {
        let requests: Vec<_> = (0..REQUESTS_PER_WORLD).map(|_| world.request()).collect();
        let (ours, theirs) = (granted_by_us(world, policy, &requests), granted_by_server(&cluster, &requests));
        for (index, request) in requests.iter().enumerate() {
            tally.record(ours[index], theirs[index], &review(request)["spec"]);
        }
    }
    tally.assert_agreement(10_000);
}

#[test]
fn roles_and_bindings_are_refused_when_the_server_refuses_them() {
    let Some(cluster) = Cluster::sealed() else { return };
    let mut worlds: Vec<_> = seeds(6).map(|seed| World::new("write", 1_000 + seed)).collect();
    let policies: Vec<_> = worlds.iter_mut().map(|world| [world.objects(), right_to_create(world)].concat()).collect();
    install(&cluster, "write", &policies.concat());

    let mut tally = Tally::default();
    for (world, policy) in worlds.iter_mut().zip(&policies) {
        for (number, account) in world.accounts().iter().enumerate() {
            let candidate = |index| world.candidate(&format!("{}-new-{number}-{index}", world.id));
            let candidates: Vec<_> = (0..WRITES_PER_ACCOUNT).map(candidate).collect();
            let ours = writable_by_us(policy, account, &candidates);
            let theirs = create(cluster.kubectl_as(account), &candidates);
            for (candidate, ours) in candidates.iter().zip(ours) {
                let was_created = theirs.contains(candidate["metadata"]["name"].as_str().unwrap());
                tally.record(ours, was_created, &json!({"as": account, "create": candidate}));
            }
        }
    }
    tally.assert_agreement(1_200);
}

#[derive(Default)]
struct Tally {
    decisions: usize,
    allowed: usize,
    disagreements: Vec<String>,
}

impl Tally {
    fn record(&mut self, ours: bool, theirs: bool, question: &Value) {
        self.decisions += 1;
        self.allowed += usize::from(theirs);
        if ours != theirs {
            self.disagreements.push(format!("we say {ours}, the server {theirs}: {question}"));
        }
    }

    #[expect(clippy::print_stdout, reason = "`--nocapture` shows the tally")]
    fn assert_agreement(&self, least: usize) {
        let Self { decisions, allowed, disagreements } = self;
        let summary = format!("{decisions} decisions, {allowed} allowed, {} disagreements", disagreements.len());
        assert!(disagreements.is_empty(), "{summary}\n{}", disagreements[..disagreements.len().min(20)].join("\n"));
        let is_mixed = (decisions / 10..decisions * 9 / 10).contains(allowed);
        assert!(*decisions >= least && is_mixed, "too few or too one-sided to prove anything: {summary}");
        println!("{summary}");
    }
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("--- {object}\n")).collect()
}

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// Creates what the server accepts, and gives the names of those objects.
fn create(mut kubectl: Command, objects: &[Value]) -> BTreeSet<String> {
    kubectl.args(["create", "--validate=false", "--filename=-", "--output=name"]).write_stdin(list(objects));
    let printed = String::from_utf8(kubectl.output().expect("kubectl starts").stdout).expect("names are text");
    printed.lines().filter_map(|line| Some(line.split_once('/')?.1.to_owned())).collect()
}

/// Creates the objects, then waits for aggregation and for the authorizer's caches.
fn install(cluster: &Cluster, name: &str, objects: &[Value]) {
    create(cluster.kubectl(), objects);
    // The controller works through one queue, so each marker that takes effect settles another level of roles.
    for level in 0..4 {
        let marker = format!("{name}-marker-{level}");
        let mut whole = object("Role", &marker, None);
        whole["aggregationRule"] = json!({"clusterRoleSelectors": [{"matchLabels": {"part-of": marker}}]});
        let mut part = object("Role", &format!("{marker}-part"), None);
        part["metadata"]["labels"] = json!({"part-of": marker});
        part["rules"] = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
        create(cluster.kubectl(), &[whole, part, bind(&marker, "User", std::slice::from_ref(&marker))]);
        let has_taken_effect = |_| {
            thread::sleep(Duration::from_millis(200));
            let asked = cluster.kubectl().args(["auth", "can-i", "get", "pods", "--as", &marker]).output();
            asked.expect("kubectl starts").status.success()
        };
        assert!((0..600).any(has_taken_effect), "{marker} never took effect");
    }
}

/// A ClusterRoleBinding to the role of its own name.
fn bind(role: &str, subject_kind: &str, subjects: &[String]) -> Value {
    let mut binding = object("RoleBinding", role, None);
    binding["roleRef"] = json!({"apiGroup": RBAC, "kind": "ClusterRole", "name": role});
    binding["subjects"] = subjects.iter().map(|name| json!({"kind": subject_kind, "name": name})).collect();
    binding
}

/// With this, only the escalation check can refuse a write.
fn right_to_create(world: &World) -> Vec<Value> {
    let name = format!("{}-creator", world.id);
    let mut role = object("Role", &name, None);
    role["rules"] = json!([{"apiGroups": [RBAC], "resources": ["*"], "verbs": ["create"]}]);
    let groups = world.namespaces.clone().map(|namespace| format!("system:serviceaccounts:{namespace}"));
    vec![role, bind(&name, "Group", &groups)]
}

fn review(request: &Request) -> Value {
    let Request { account, verb, target } = request;
    let own_group = format!("system:serviceaccounts:{}", namespace_and_name(account).0);
    let mut spec =
        json!({"user": username(account), "groups": [own_group, "system:serviceaccounts", "system:authenticated"]});
    match target {
        Target::Path(path) => spec["nonResourceAttributes"] = json!({"verb": verb, "path": path}),
        Target::Resource { group, resource, namespace, name } => {
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            // The server reads the path /api/v1/namespaces/NAME as a request within NAME.
            let namespace = if resource == "namespaces" { name } else { namespace };
            spec["resourceAttributes"] = json!({"verb": verb, "group": group, "resource": resource,
                "subresource": subresource, "namespace": namespace, "name": name});
        }
    }
    json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec})
}

fn granted_by_server(cluster: &Cluster, requests: &[Request]) -> Vec<bool> {
    let reviews: Vec<_> = requests.iter().map(review).collect();
    let mut kubectl = cluster.kubectl();
    kubectl.args(["create", "--validate=false", "--filename=-", "--output=jsonpath={.status.allowed} "]);
    let answers = kubectl.write_stdin(list(&reviews)).assert().success();
    let answers = String::from_utf8_lossy(&answers.get_output().stdout);
    answers.split_whitespace().map(|answer| answer.parse().expect("true or false")).collect()
}

/// Declares each request as a need, with its index as the reason, and reads off `needs` whether it is granted.
fn granted_by_us(world: &World, policy: &[Value], requests: &[Request]) -> Vec<bool> {
    let mut needs: HashMap<&str, HashMap<&str, Vec<Value>>> = HashMap::new();
    for (index, request) in requests.iter().enumerate() {
        let mut need = match &request.target {
            Target::Path(path) => json!({"nonResourceURLs": [path]}),
            Target::Resource { group, resource, namespace, name } => json!({
                "apiGroups": [group], "resources": [resource], "resourceNames": name.as_slice(),
                "namespace": namespace, "clusterWide": namespace.is_none(),
            }),
        };
        (need["verbs"], need["reason"]) = (json!([request.verb]), json!(index.to_string()));
        needs.entry(&request.account).or_default().entry("needs").or_default().push(need);
    }
    let folder = TempDir::new().expect("a temporary folder");
    let config = folder.path().join("config.yaml");
    fs::write(&config, json!({"version": 1, "accounts": needs}).to_string()).expect("the config can be written");
    let accounts: Vec<_> = world.accounts().iter().map(|account| service_account(account)).collect();
    let manifests = stream(policy) + &stream(&accounts);
    let (_, listing) = json_report(helm_rbac().args(["needs", "-", "--config"]).arg(config).write_stdin(manifests));

    let granted: HashMap<Value, bool> =
        rows(&listing).iter().map(|row| (row["reason"].clone(), row["granted"] == true)).collect();
    (0..requests.len()).map(|index| granted[&json!(format!("the application, {index}"))]).collect()
}

/// A pod creates each candidate with kubectl. Needs are listed by account, so each pod runs as a twin of `account`.
fn writable_by_us(policy: &[Value], account: &str, candidates: &[Value]) -> Vec<bool> {
    let (namespace, name) = namespace_and_name(account);
    let pod = |(index, candidate): (usize, &Value)| {
        let script = format!("kubectl create --validate=false -f - <<'END'\n{candidate}\nEND");
        json!({"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": candidate["metadata"]["name"], "namespace": namespace},
            "spec": {"serviceAccountName": format!("{name}-{index}"),
                     "containers": [{"name": "main", "image": "alpine/k8s", "command": ["sh", "-ec", script]}]}})
    };
    let pods: Vec<_> = candidates.iter().enumerate().map(pod).collect();
    let manifests = stream(&pods) + &stream(&with_twins(policy, name, pods.len()));
    let (_, listing) = json_report(helm_rbac().args(["needs", "-"]).write_stdin(manifests));
    // A role that is not in the input may be in the cluster, so the `bind` that it takes is listed as optional.
    let stops_the_write =
        |row: &Value| row["granted"] == false && (row["refusal"] != "tolerated" || row["verb"] == "bind");
    let is_writable = |index: usize| {
        let mut accounts = listing["accounts"].as_array().expect("a list").iter();
        let twin = accounts.find(|entry| entry["account"] == format!("{account}-{index}")).expect("the twin is listed");
        !twin["permissions"].as_array().expect("a list").iter().any(stops_the_write)
    };
    (0..pods.len()).map(is_writable).collect()
}

/// Wherever a subject's name ends in `name`, adds the same subject with each of `count` numbers after it.
fn with_twins(policy: &[Value], name: &str, count: usize) -> Vec<Value> {
    let mut policy = policy.to_vec();
    for subjects in policy.iter_mut().filter_map(|object| object.get_mut("subjects")?.as_array_mut()) {
        for subject in subjects.clone() {
            let Some(written) = subject["name"].as_str().filter(|written| written.ends_with(name)) else { continue };
            subjects.extend((0..count).map(|index| {
                let mut twin = subject.clone();
                twin["name"] = json!(format!("{written}-{index}"));
                twin
            }));
        }
    }
    policy
}

/// Every need in the JSON of `needs`.
fn rows(listing: &Value) -> Vec<Value> {
    let items = |list: &Value| list.as_array().expect("a list").clone();
    items(&listing["accounts"]).iter().flat_map(|account| items(&account["permissions"])).collect()
}

fn service_account(account: &str) -> Value {
    let (namespace, name) = namespace_and_name(account);
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}})
}

fn namespace_and_name(account: &str) -> (&str, &str) {
    account.split_once('/').expect("an account is NAMESPACE/NAME")
}
