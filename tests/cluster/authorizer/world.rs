//! Seeded random roles, bindings and requests, from so few words that they often meet.

use fastrand::Rng;
use serde_json::{Value, json};

pub const RBAC: &str = "rbac.authorization.k8s.io";

const ACCOUNT_NAMES: [&str; 4] = ["ada", "bob", "cy", "default"];
const VERBS: [&str; 7] = ["get", "list", "create", "patch", "delete", "bind", "escalate"];
const NAMES: [&str; 4] = ["x", "y", "role-0", "role-1"];
const PATHS: [&str; 7] = ["/metrics", "/metrics/slis", "/logs", "/logs/a", "/healthz", "/apis/apps", "/readyz/ping"];
const PATH_PATTERNS: [&str; 8] = ["*", "/met*", "/metrics", "/metrics/*", "/*/slis", "metrics", "/logs**", "/logs/"];
const BUILT_IN_ROLES: [&str; 5] = ["view", "edit", "admin", "system:monitoring", "system:node-proxier"];

/// API group, resource, and whether it is namespaced.
const RESOURCES: [(&str, &str, bool); 12] = [
    ("", "pods", true),
    ("", "pods/log", true),
    ("", "secrets", true),
    ("", "events", true),
    ("", "nodes", false),
    ("", "namespaces", false),
    ("apps", "deployments", true),
    ("apps", "deployments/scale", true),
    ("events.k8s.io", "events", true),
    ("example.com", "widgets/scale", true),
    (RBAC, "roles", true),
    (RBAC, "clusterroles", false),
];

const ROLES_PER_SCOPE: usize = 5;
const BINDINGS_PER_SCOPE: usize = 7;

pub struct Request {
    pub account: String,
    pub verb: String,
    pub target: Target,
}

pub enum Target {
    Path(&'static str),
    Resource { group: &'static str, resource: &'static str, namespace: Option<String>, name: Option<String> },
}

/// Two namespaces with their accounts and policy. Nothing in it grants anything in another test's
/// namespace to that test's accounts.
pub struct World {
    rng: Rng,
    /// Goes into every cluster-scoped name and label.
    pub id: String,
    pub namespaces: [String; 2],
}

impl World {
    pub fn new(kind: &str, seed: u64) -> Self {
        let id = format!("{kind}-{seed}");
        Self { rng: Rng::with_seed(seed), namespaces: [format!("{id}-a"), format!("{id}-b")], id }
    }

    /// Each as `NAMESPACE/NAME`.
    pub fn accounts(&self) -> Vec<String> {
        self.namespaces.iter().flat_map(|namespace| ACCOUNT_NAMES.map(|name| format!("{namespace}/{name}"))).collect()
    }

    /// Namespaces first. The server refuses a few of the rest.
    pub fn objects(&mut self) -> Vec<Value> {
        let namespace = |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let mut objects: Vec<Value> = self.namespaces.iter().map(namespace).collect();
        let [first, second] = self.namespaces.clone();
        for scope in [None, Some(first.as_str()), Some(second.as_str())] {
            for index in 0..ROLES_PER_SCOPE {
                objects.push(self.standing_role(index, scope));
            }
            for index in 0..BINDINGS_PER_SCOPE {
                let mut binding = self.binding(&format!("{}-binding-{index}", self.id), scope);
                binding["subjects"] = (0..self.rng.usize(1..3)).map(|_| self.subject(scope)).collect();
                objects.push(binding);
            }
        }
        objects
    }

    pub fn request(&mut self) -> Request {
        let (account, verb) = (self.pick(&self.accounts()), self.pick(&VERBS).to_owned());
        if self.one_in(8) {
            let verb = self.pick(&["get", "get", "head"]).to_owned();
            return Request { account, verb, target: Target::Path(self.pick(&PATHS)) };
        }
        let (group, resource, is_namespaced) = self.pick(&RESOURCES);
        let namespace = (is_namespaced && !self.one_in(5)).then(|| self.namespace());
        let name = self.rng.bool().then(|| if resource == "namespaces" { self.namespace() } else { self.name() });
        Request { account, verb, target: Target::Resource { group, resource, namespace, name } }
    }

    /// A role or binding for an account to create. It has no subject or label, so it changes nobody's access.
    pub fn candidate(&mut self, name: &str) -> Value {
        let scope = (!self.one_in(3)).then(|| self.namespace());
        let scope = scope.as_deref();
        if self.rng.bool() {
            return self.binding(name, scope);
        }
        let mut role = object("Role", name, scope);
        role["rules"] = json!([self.rule(scope)]);
        if scope.is_none() && self.one_in(8) {
            role["aggregationRule"] = json!({"clusterRoleSelectors": [{"matchLabels": {"unused": name}}]});
        }
        role
    }

    fn standing_role(&mut self, index: usize, scope: Option<&str>) -> Value {
        let mut role = object("Role", &self.role_name(index, scope.is_none()), scope);
        role["rules"] = (0..self.rng.usize(0..5)).map(|_| self.rule(scope)).collect();
        role["metadata"]["labels"] = json!({&self.id: index.to_string()});
        // A role selects only earlier ones: what a cycle settles on depends on the controller's timing.
        if scope.is_none() && index >= 2 && self.rng.bool() {
            role["aggregationRule"] = json!({"clusterRoleSelectors": [self.selector(index)]});
        } else if self.one_in(15) {
            let broken = [json!({"resources": ["pods"], "verbs": ["get"]}), json!({"nonResourceURLs": ["*"]})];
            role["rules"] = json!([self.pick(&broken), {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
        }
        role
    }

    fn selector(&mut self, below: usize) -> Value {
        let (key, chosen) = (self.id.clone(), self.rng.usize(0..below).to_string());
        let later: Vec<_> = (below..ROLES_PER_SCOPE).map(|index| index.to_string()).chain([chosen.clone()]).collect();
        self.pick(&[
            json!({"matchLabels": {&key: chosen}}),
            json!({"matchLabels": {&key: "none"}}),
            json!({"matchExpressions": [{"key": key, "operator": "In", "values": [chosen, "0"]}]}),
            json!({"matchExpressions": [{"key": key, "operator": "Exists"},
                                        {"key": key, "operator": "NotIn", "values": later}]}),
        ])
    }

    fn rule(&mut self, scope: Option<&str>) -> Value {
        let verbs: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.usually(&VERBS, &["*", "*", "GET"])).collect();
        if scope.is_none() && self.one_in(5) {
            return json!({"nonResourceURLs": [self.pick(&PATH_PATTERNS)], "verbs": [self.pick(&["get", "*"])]});
        }
        let (mut groups, mut resources) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.usize(1..4) {
            let (group, resource, _) = self.pick(&RESOURCES);
            groups.push(self.usually(&[json!(group)], &[json!("*"), json!("*"), json!("core"), Value::Null]));
            resources.push(self.usually(&[resource], &["*", "*", "*/scale", "pods/*", "*/*", "Pods"]));
        }
        let mut rule = json!({"apiGroups": groups, "resources": resources, "verbs": verbs});
        if self.one_in(4) {
            let names = [self.name(), self.name(), self.namespace(), String::new(), "*".to_owned()];
            rule["resourceNames"] = (0..self.rng.usize(0..3)).map(|_| self.pick(&names)).collect();
        }
        rule
    }

    fn binding(&mut self, name: &str, scope: Option<&str>) -> Value {
        let is_cluster_role = scope.is_none() || self.rng.bool();
        // One index past the last names a role that does not exist.
        let index = self.rng.usize(0..=ROLES_PER_SCOPE);
        let role = if is_cluster_role && self.one_in(6) {
            self.usually(&BUILT_IN_ROLES, &["cluster-admin"]).to_owned()
        } else {
            self.role_name(index, is_cluster_role)
        };
        let mut binding = object("RoleBinding", name, scope);
        let kind = if is_cluster_role { "ClusterRole" } else { "Role" };
        binding["roleRef"] = json!({"apiGroup": self.pick(&[RBAC, ""]), "kind": kind, "name": role});
        binding
    }

    fn subject(&mut self, scope: Option<&str>) -> Value {
        let (namespace, name) = (self.namespace(), self.pick(&ACCOUNT_NAMES));
        let named = |kind: &str, name: String| json!({"kind": kind, "name": name});
        let mut subjects = vec![json!({"kind": "ServiceAccount", "name": name, "namespace": namespace}); 5];
        subjects.extend([
            named("ServiceAccount", name.to_owned()),
            named("User", format!("system:serviceaccount:{namespace}:{name}")),
            named("User", name.to_owned()),
            named("Group", format!("system:serviceaccounts:{namespace}")),
            named("Group", format!("system:serviceaccount:{namespace}")),
            named("Group", format!("system:serviceaccounts:{namespace}:{name}")),
            json!({"kind": "ServiceAccount", "name": name, "namespace": "*"}),
        ]);
        // Bound cluster-wide, these would reach the accounts of the other tests.
        if scope.is_some() {
            let broad = self.pick(&["system:authenticated", "system:serviceaccounts", "system:unauthenticated"]);
            subjects.push(named("Group", broad.to_owned()));
        }
        self.pick(&subjects)
    }

    fn role_name(&self, index: usize, is_cluster_role: bool) -> String {
        if is_cluster_role { format!("{}-role-{index}", self.id) } else { format!("role-{index}") }
    }

    fn name(&mut self) -> String {
        if self.one_in(5) { self.role_name(0, true) } else { self.pick(&NAMES).to_owned() }
    }

    fn namespace(&mut self) -> String {
        self.pick(&self.namespaces.clone())
    }

    fn usually<T: Clone>(&mut self, usual: &[T], odd: &[T]) -> T {
        let choices = if self.one_in(4) { odd } else { usual };
        self.pick(choices)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(0..choices.len())].clone()
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(0..odds) == 0
    }
}

/// A Role or RoleBinding; without a namespace, its cluster-scoped twin.
pub fn object(kind: &str, name: &str, namespace: Option<&str>) -> Value {
    let kind = if namespace.is_some() { kind.to_owned() } else { format!("Cluster{kind}") };
    json!({"apiVersion": format!("{RBAC}/v1"), "kind": kind, "metadata": {"name": name, "namespace": namespace}})
}
