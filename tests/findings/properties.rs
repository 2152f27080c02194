//! Seeded properties of `audit` and `diff`, on generated charts.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::rbac::{binding, pod, role, text};
use crate::{chart, diff, items, under};

const EXCESS: [&str; 6] =
    ["cluster-admin", "wildcard-grant", "secret-read", "escalate-or-bind", "risky-grant", "escalation-path"];
const ACCOUNTS: [&str; 2] = ["one", "two"];

/// One role of one rule, for one account. `gate` is the switch that it takes, with the state that it must have.
#[derive(Clone, Debug)]
struct Grant {
    verbs: Vec<&'static str>,
    resources: Vec<&'static str>,
    namespace: Option<&'static str>,
    account: &'static str,
    gate: Option<(usize, bool)>,
}

struct Naming {
    switches: [&'static str; 2],
    role: &'static str,
    release: &'static str,
}

const PLAIN: Naming = Naming { switches: ["alpha", "beta"], role: "role", release: "demo" };
/// Names that suggest that RBAC is left to the user.
const SUGGESTIVE: Naming = Naming { switches: ["createClusterRoles", "rbacEnabled"], role: "reader", release: "other" };

fn grants() -> impl Strategy<Value = Vec<Grant>> {
    let verbs = subsequence(vec!["get", "list", "create", "delete", "*"], 1..3);
    let resources = subsequence(vec!["pods", "secrets", "pods/exec", "configmaps", "*"], 1..3);
    let namespace = select(vec![Some("default"), Some("data"), None]);
    let gate = proptest::option::weighted(0.7, (0..2usize, any::<bool>()));
    let grant = (verbs, resources, namespace, select(&ACCOUNTS[..]), gate)
        .prop_map(|(verbs, resources, namespace, account, gate)| Grant { verbs, resources, namespace, account, gate });
    prop::collection::vec(grant, 1..4)
}

fn chart_of(grants: &[Grant], defaults: [bool; 2], naming: &Naming) -> TempDir {
    let account = |name: &str| format!("default/RELEASE-{name}");
    let of_grant = |(index, grant): (usize, &Grant)| {
        let (name, rule) =
            (format!("{}-{index}", naming.role), format!("{} {}", grant.verbs.join(","), grant.resources.join(",")));
        let kind = if grant.namespace.is_some() { "Role" } else { "ClusterRole" };
        let objects = role(&name, grant.namespace, json!({}), &[&rule])
            + &binding(&account(grant.account), grant.namespace, kind, &name);
        let condition = |(switch, is_on): (usize, bool)| {
            format!("{} .Values.{}", if is_on { "" } else { "not" }, naming.switches[switch])
        };
        grant.gate.map_or(objects.clone(), |gate| under(&condition(gate), &objects))
    };
    let manifests =
        ACCOUNTS.map(|name| pod(&account(name), "")).concat() + &grants.iter().enumerate().map(of_grant).join("");
    let values = naming.switches.iter().zip(defaults).map(|(name, default)| format!("{name}: {default}\n")).join("");
    chart(&manifests.replace("RELEASE", "{{ .Release.Name }}"), &values)
}

fn compare(base: &[Grant], head: &[Grant], defaults: [bool; 2], naming: &Naming) -> Value {
    let (status, report) =
        diff(&chart_of(base, defaults, naming), &chart_of(head, defaults, naming), &["--release", naming.release]);
    assert_ne!(status, 2, "{report}");
    report
}

/// The account without its release, the verb, the resource and the namespace.
type Held = (String, String, String, Option<String>);

fn held(account: &str, permission: &Value) -> Held {
    let account = account.rsplit('-').next().unwrap_or_default().to_owned();
    (
        account,
        text(permission, "verb").into(),
        text(permission, "resource").into(),
        permission["namespace"].as_str().map(Into::into),
    )
}

fn gains(report: &Value) -> BTreeSet<Held> {
    let rows = items(&report["changes"]["accounts"]).iter();
    rows.flat_map(|row| items(&row["gained"]).iter().map(|it| held(text(row, "account"), it))).collect()
}

fn excess(report: &Value) -> impl Iterator<Item = &Value> {
    items(&report["findings"]).iter().filter(|it| EXCESS.contains(&text(it, "rule")))
}

/// A second grant makes some rules worse. The milder reading shows only if a variant has the rule without that grant.
fn has_graver_reading(finding: &Value, report: &Value) -> bool {
    let rank = |it: &Value| ["low", "medium", "high", "critical"].iter().position(|name| it["severity"] == *name);
    let is_same_grant = |other: &&Value| ["account", "rule", "permissions"].iter().all(|it| other[it] == finding[it]);
    excess(report).filter(is_same_grant).any(|other| rank(other) > rank(finding))
}

/// What the grants give under these switches, worked out without the product.
fn granted(grants: &[Grant], switches: [bool; 2]) -> Vec<Held> {
    let on = grants.iter().filter(|grant| grant.gate.is_none_or(|(switch, state)| switches[switch] == state));
    let each = |grant: &Grant| {
        let pairs = iproduct!(&grant.verbs, &grant.resources);
        pairs
            .map(|(verb, resource)| {
                (grant.account.into(), (*verb).into(), (*resource).into(), grant.namespace.map(Into::into))
            })
            .collect_vec()
    };
    on.flat_map(each).collect()
}

fn covers(wide: &Held, narrow: &Held) -> bool {
    wide.0 == narrow.0
        && [&narrow.1, "*"].contains(&&*wide.1)
        && [&narrow.2, "*"].contains(&&*wide.2)
        && (wide.3.is_none() || wide.3 == narrow.3)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(11), failure_persistence: None, max_shrink_iters: 20, ..ProptestConfig::default() })]

    #[test]
    fn names_of_values_roles_and_the_release_change_no_gain_and_no_excess(base in grants(), more in grants(), defaults: [bool; 2]) {
        let head = [base.clone(), more].concat();
        let [plain, suggestive] = [&PLAIN, &SUGGESTIVE].map(|naming| compare(&base, &head, defaults, naming));
        let summary = |report| {
            let fields = ["fingerprint", "severity", "change", "rule"];
            excess(report).filter(|it| !has_graver_reading(it, report)).map(|it| fields.map(|field| text(it, field).to_owned())).sorted().collect_vec()
        };
        prop_assert!(excess(&suggestive).all(|it| it["change"] != "fixed"), "{suggestive}");
        prop_assert_eq!(gains(&plain), gains(&suggestive));
        prop_assert_eq!(summary(&plain), summary(&suggestive));
    }

    #[test]
    fn removing_a_grant_gives_no_new_excess(base in grants(), which: Index, is_whole: bool, defaults: [bool; 2]) {
        let (mut head, at) = (base.clone(), which.index(base.len()));
        if is_whole || head[at].verbs.len() == 1 { drop(head.remove(at)) } else { head[at].verbs.truncate(1) }
        let report = compare(&base, &head, defaults, &SUGGESTIVE);
        prop_assert_eq!(excess(&report).filter(|it| it["change"] == "new").collect_vec(), Vec::<&Value>::new());
        prop_assert_eq!(gains(&report), BTreeSet::new());
    }

    #[test]
    fn what_a_rendered_variant_gains_is_in_the_gains(base in grants(), head in grants(), defaults: [bool; 2]) {
        let report = compare(&base, &head, defaults, &SUGGESTIVE);
        let listed = gains(&report);
        for variant in items(&report["variants"]).iter().filter(|variant| variant["rendered"] == true) {
            let is_flipped = |at: usize| items(&variant["args"]).contains(&format!("{}={}", SUGGESTIVE.switches[at], !defaults[at]).into());
            let switches = [0, 1].map(|at| defaults[at] != is_flipped(at));
            let before = granted(&base, switches);
            for gain in granted(&head, switches).iter().filter(|now| !before.iter().any(|old| covers(old, now))) {
                prop_assert!(listed.iter().any(|it| covers(it, gain)), "{gain:?} under {switches:?} is not in {listed:?}");
            }
        }
    }
}
