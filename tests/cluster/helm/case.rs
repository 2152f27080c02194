//! A seeded pair of charts, and the grants of an account that upgrades from one to the other.
//!
//! The grants start as every verb on every kind in use, so they owe nothing to our model. Then one is taken away.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::objects::{KINDS, RBAC, binding, object, resource_of, role, rule};

/// `list` and `watch` go together: with only one of them, Helm 4's watcher is a race.
const VERBS: [&[&str]; 6] = [&["get"], &["create"], &["patch"], &["update"], &["delete"], &["list", "watch"]];

/// A namespace or the cluster, an API group, a resource, and verbs.
type Grant = (Option<String>, &'static str, &'static str, &'static [&'static str]);

/// Where the account's roles are, and which revision lacks the grant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Roles {
    OutsideTheChart,
    Unchanged,
    Widened,
    Narrowed,
    /// The other namespace's Role comes with the objects there.
    Added,
    /// It goes with them.
    Dropped,
}

pub struct Case {
    pub old: Vec<Value>,
    pub new: Vec<Value>,
    /// What an admin has applied.
    pub outside: Vec<Value>,
    /// A `lookup` for the new chart to make, as a template.
    pub lookup: String,
    pub flags: Vec<&'static str>,
    pub summary: String,
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl Case {
    pub fn generate(seed: u64, major: u8, home: &str, away: &str) -> Self {
        use Roles::{Added, Dropped, Narrowed, OutsideTheChart, Unchanged, Widened};
        let rng = &mut Rng::with_seed(seed * 10 + u64::from(major));
        let roles =
            pick(rng, &[OutsideTheChart, OutsideTheChart, Unchanged, Unchanged, Widened, Narrowed, Added, Dropped]);
        let mut case = Self {
            old: Vec::new(),
            new: Vec::new(),
            outside: Vec::new(),
            lookup: String::new(),
            flags: flags(rng, major),
            summary: String::new(),
        };
        let mut in_use = case.add_objects(rng, roles, home, away);
        if rng.u8(..6) == 0 {
            case.lookup = format!(r#"{{{{ $_ := lookup "v1" "Endpoints" "{home}" "{}" }}}}"#, pick(rng, &["", "x"]));
            in_use.push((Some(home.to_owned()), "", "endpoints"));
        }
        let rbac = [home, away].map(|ns| ["roles", "rolebindings"].map(|kind| (Some(ns.to_owned()), RBAC, kind)));
        let always = [(Some(home.to_owned()), "", "secrets")];
        let for_waiting =
            [home, away].map(|ns| [("apps", "replicasets"), ("", "pods")].map(|(g, r)| (Some(ns.to_owned()), g, r)));
        let at_cluster_scope = ["clusterroles", "clusterrolebindings"].map(|kind| (None, RBAC, kind));
        let kinds = in_use.iter().chain(rbac.iter().flatten()).chain(&always).chain(for_waiting.iter().flatten());
        let mut all: BTreeSet<Grant> = BTreeSet::new();
        for (scope, group, resource) in kinds.chain(&at_cluster_scope) {
            all.extend(VERBS.map(|verbs| (scope.clone(), *group, *resource, verbs)));
        }
        let may_escalate = rng.u8(..3) < if roles == Widened { 2 } else { 1 };
        if may_escalate {
            all.extend(["roles", "clusterroles"].map(|kind| (None, RBAC, kind, &["escalate", "bind"][..])));
        }
        let (scope, group, resource) = match rng.u8(..10) {
            0 => always[0].clone(),
            1 => pick(rng, &rbac.concat()),
            2 if case.flags.contains(&"--wait=legacy") || major == 3 => pick(rng, &for_waiting.concat()),
            _ => pick(rng, &in_use),
        };
        // Most verbs matter to few upgrades, so the likely ones come up more often.
        let is_there = |objects: &[Value]| objects.iter().filter(|o| resource_of(o) == resource).count();
        let likely: &[usize] = match is_there(&case.new).cmp(&is_there(&case.old)) {
            Ordering::Greater => &[0, 1, 1, 1, 1, 2, 4, 5],
            Ordering::Less => &[0, 0, 4, 4, 4, 2],
            Ordering::Equal => &[0, 1, 2, 2, 2, 2, 3, 4, 5],
        };
        let taken = (scope, group, resource, VERBS[pick(rng, likely)]);
        let fewer = all.iter().filter(|grant| **grant != taken).cloned().collect();
        let [all, fewer] = [&all, &fewer].map(|grants| roles_of(grants, home, away));
        let at_home = |roles: &[Value]| roles.iter().filter(|o| o["metadata"]["namespace"] != away).cloned().collect();
        let (outside, old, new) = match roles {
            OutsideTheChart => (fewer, Vec::new(), Vec::new()),
            Unchanged => (Vec::new(), fewer.clone(), fewer),
            Widened => (Vec::new(), fewer, all),
            Narrowed => (Vec::new(), all, fewer),
            Added => (Vec::new(), at_home(&fewer), fewer),
            Dropped => (Vec::new(), fewer.clone(), at_home(&fewer)),
        };
        case.outside = outside;
        case.old.extend(old);
        case.new.extend(new);
        let is_labelled = rng.bool();
        for (objects, version) in [(&mut case.old, "chart-1"), (&mut case.new, "chart-2")] {
            rng.shuffle(objects);
            for object in objects.iter_mut().filter(|_| is_labelled) {
                object["metadata"]["labels"]["helm.sh/chart"] = json!(version);
            }
        }
        case.summary = format!("{roles:?}, escalate {may_escalate}, without {taken:?}, {}", case.flags.join(" "));
        case
    }

    /// Gives the scope, group and resource of each.
    fn add_objects(
        &mut self,
        rng: &mut Rng,
        roles: Roles,
        home: &str,
        away: &str,
    ) -> Vec<(Option<String>, &'static str, &'static str)> {
        let mut in_use = Vec::new();
        for index in 0..rng.usize(3..7) {
            let (kind, group, resource) = pick(rng, &KINDS);
            let namespace = (kind != "ClusterRole").then(|| pick(rng, &[home, home, away]));
            let name = format!("{home}-{index}");
            let [before, after] = [1, pick(rng, &[1, 2, 3])].map(|edition| object(kind, &name, namespace, edition));
            let fate = match roles {
                Roles::Added if namespace == Some(away) => 0,
                Roles::Dropped if namespace == Some(away) => 1,
                _ => rng.u8(..4),
            };
            self.old.extend(before.into_iter().filter(|_| fate != 0));
            self.new.extend(after.into_iter().filter(|_| fate != 1));
            in_use.push((namespace.map(str::to_owned), group, resource));
        }
        if rng.u8(..3) == 0 {
            // No Job ever finishes here, so the hook is of a kind that is done at once.
            let mut hook = object("ConfigMap", "hook", Some(home), 1).remove(0);
            hook["metadata"]["annotations"] = json!({
                "helm.sh/hook": pick(rng, &["pre-upgrade", "post-upgrade"]),
                "helm.sh/hook-delete-policy": pick(rng, &["before-hook-creation", "hook-succeeded", "hook-failed"]),
            });
            self.new.push(hook);
            in_use.extend([(); 2].map(|()| (Some(home.to_owned()), "", "configmaps")));
        }
        in_use
    }
}

fn flags(rng: &mut Rng, major: u8) -> Vec<&'static str> {
    let waiting: &[&[&str]] = match major {
        3 => &[&[], &["--wait"], &["--atomic"], &["--atomic"], &["--atomic", "--cleanup-on-fail"]],
        _ => &[
            &[],
            &["--wait"],
            &["--wait=legacy"],
            &["--rollback-on-failure"],
            &["--rollback-on-failure", "--wait=legacy"],
            &["--atomic", "--wait=legacy", "--cleanup-on-fail"],
        ],
    };
    let applying: &[&[&str]] = match major {
        3 => &[&[], &[], &[], &["--force"]],
        _ => &[&[], &[], &[], &["--server-side=false"], &["--server-side=false", "--force-replace"]],
    };
    // Pruning starts only at the tenth revision, which we report ahead of time.
    [&["--history-max=0"][..], pick(rng, waiting), pick(rng, applying)].concat()
}

fn roles_of(grants: &BTreeSet<Grant>, home: &str, away: &str) -> Vec<Value> {
    let in_scope = |scope: Option<&str>| {
        let granted = grants.iter().filter(|grant| grant.0.as_deref() == scope);
        let rules = granted.map(|(_, group, resource, verbs)| rule(group, resource, verbs)).collect();
        let name = format!("{home}-updater");
        [role(&name, scope, rules), binding(&name, scope, home, "updater")]
    };
    [Some(home), Some(away), None].into_iter().flat_map(in_scope).collect()
}
