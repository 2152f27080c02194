//! Routes from an account to something stronger.

use itertools::Itertools;

use super::{Wording, permissions};
use crate::analysis::escalation::{Fact, Move, Place, Step};
use crate::finding::detail::Power;
use crate::finding::{Finding, Mitigation};
use crate::manifest::Catalog;
use crate::rbac::Permission;
use crate::text;

pub(super) fn of(finding: &Finding, moves: &[Move], end: &Place, gain: Option<&Power>, catalog: &Catalog) -> Wording {
    let goal = match end {
        Place::Account(other) => format!("act as {other}"),
        Place::ClusterAdmin => "become cluster-admin".to_owned(),
        _ => "take over a node".to_owned(),
    };
    let gain = gain.map(|power| match power {
        Power::Risk(risk, namespace) => {
            format!(", which can {} ({})", risk.lets, permissions::scope(namespace.as_deref()))
        }
        Power::Cloud(cloud) => format!(", which can {}", cloud.lets),
    });
    let is_uncertain = finding.mitigations.contains(&Mitigation::UncertainRoute);
    let label = format!("{} {goal}", if is_uncertain { "may" } else { "can" });
    let wording =
        Wording::new(label.clone(), format!("Whoever has {} can {goal}{}.", finding.subject, gain.unwrap_or_default()))
            .with_effect(label)
            .and_any(moves.iter().map(|it| sentence(it, catalog)))
            .and_any(finding.needed_by().map(|asker| format!("The first step's grant is needed, by {asker}.")));
    match (end, finding.needed_by()) {
        (Place::Node, _) if is_uncertain => {
            wording.advising("Enforce the baseline Pod Security level there, or remove the grant.")
        }
        (Place::Account(_), Some(_)) => wording.advising("Give the stronger account a namespace of its own."),
        (_, Some(_)) => wording
            .advising("Guard this account as you would the target, or move what it acts on to a namespace of its own."),
        (_, None) => wording,
    }
}

/// How a route starts, as it continues "can ...".
pub fn first_step(moves: &[Move], catalog: &Catalog) -> String {
    if let Some(Move::Step(_, step)) = moves.first() { action(step, catalog) } else { String::new() }
}

fn sentence(it: &Move, catalog: &Catalog) -> String {
    match it {
        Move::Step(None, step) => format!("It can {}, which {}.", action(step, catalog), step.which),
        Move::Step(Some(account), step) => {
            format!("As {account}, it can {}, which {}.", action(step, catalog), step.which)
        }
        Move::More => "More such steps follow.".to_owned(),
        Move::Fact(Fact::SystemPodsArePrivileged) => "The network's pods in kube-system are privileged.".to_owned(),
        Move::Fact(Fact::NodeHasToken(id)) => format!("A node that runs {id} has its token."),
        Move::Fact(Fact::IsClusterAdmin(account)) => format!("{account} is cluster-admin."),
        Move::Fact(Fact::HasToken(id)) => format!("{id} has a token."),
        Move::Fact(Fact::IsPrivileged(id)) => format!("{id} is privileged."),
        Move::Fact(Fact::MountsHostPath(id, path)) => format!("{id} mounts {path} from its node."),
        Move::Fact(Fact::AdmitsPrivileged(namespace)) => format!("A pod in {namespace} can be privileged."),
        Move::Fact(Fact::MayAdmitPrivileged(namespace)) => {
            format!("Such a pod can be privileged, unless {namespace} enforces Pod Security.")
        }
    }
}

/// "create DaemonSets in kube-system".
fn action(step: &Step, catalog: &Catalog) -> String {
    let Some(first) = step.permissions.first() else { return String::new() };
    let names = step.permissions.iter().filter_map(|permission| permission.name.as_ref()).unique();
    let named = if first.name.is_some() { format!(" named {}", text::short_list(names, 2)) } else { String::new() };
    format!("{} {}{named} {}", first.verb, noun(first, catalog), permissions::scope(step.namespace.as_deref()))
}

/// The plural in its kind's spelling: `DaemonSets`.
fn noun(permission: &Permission, catalog: &Catalog) -> String {
    let resource = catalog.of_plural(&permission.api_group, &permission.resource);
    let spelt = resource.and_then(|it| Some(it.kind.clone() + it.plural.strip_prefix(&it.kind.to_lowercase())?));
    spelt.unwrap_or_else(|| permission.resource.to_string())
}
