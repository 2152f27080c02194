//! Upgrades that an account runs on its own release, and that go wrong.

use super::{Wording, brief, object_names, permissions, rules};
use crate::finding::Finding;
use crate::finding::detail::{Change, Recovery, Upgrade, WayOut};
use crate::manifest::ObjectRef;
use crate::needs::helm::Effect;
use crate::needs::{Matching, Need, Purpose, Refusal};
use crate::text;

pub(super) fn of(detail: &Upgrade, finding: &Finding) -> Wording {
    match detail {
        Upgrade::Blocked { change, first, lost_with, recovery, way_out } => {
            let (prospect, advice) = prospect(*way_out);
            blocked(finding, change, first, lost_with.as_ref())
                .and(consequence(recovery))
                .and(prospect)
                .advising(advice)
        }
        Upgrade::Rebound { change, recovery } => {
            let ((id, name), action) = (object_names(finding), action(change));
            Wording::new(
                format!("cannot {action}: the `roleRef` of {name} changes"),
                format!(
                    "{} cannot {action}: the `roleRef` of {id} changes, which the API server refuses even from an admin.",
                    finding.subject
                ),
            )
            .and(consequence(recovery))
            .advising("Give the binding a new name, so that Helm creates it and deletes the old one.")
        }
        Upgrade::Orphans { change, objects, lost_with } => orphans(finding, change, objects, lost_with.as_ref()),
        Upgrade::Helm4 { asker, has_wait_flag } => under_helm4(finding, asker, *has_wait_flag),
    }
}

/// The change, as it continues "cannot ...".
fn action(change: &Change) -> String {
    match change {
        Change::Chart => "apply this change".to_owned(),
        Change::Values { from, to } if from.is_empty() => format!("switch to `{}`", to.join(", ")),
        Change::Values { from, to } if to.is_empty() => format!("switch back from `{}`", from.join(", ")),
        Change::Values { from, to } => format!("switch from `{}` to `{}`", from.join(", "), to.join(", ")),
    }
}

fn done(effect: &Effect) -> String {
    match effect {
        Effect::Apply(object) => format!("changed {}", object.id),
        Effect::Delete(object) => format!("deleted {}", object.id),
    }
}

fn blocked(finding: &Finding, change: &Change, first: &Need, lost_with: Option<&Effect>) -> Wording {
    let (action, lacked) = (action(change), permissions::in_full(&finding.permissions));
    let reason = match lost_with {
        Some(effect) => format!("once Helm has {}, it cannot {lacked}", done(effect)),
        None if first.matching == Matching::Holding => {
            format!("it would have to grant the right to {lacked}, which it does not hold")
        }
        None => format!("the running revision does not let it {lacked}"),
    };
    let ending = if first.refusal == Refusal::Stalls { "waits until it times out" } else { "fails" };
    let about = first.object.as_ref().map(|id| format!(" at {id}")).unwrap_or_default();
    let goes_without_saying = first.purpose == Purpose::Apply || first.matching == Matching::Holding;
    let purpose = if goes_without_saying { String::new() } else { format!("; it asks {}", first.purpose) };
    Wording::new(
        format!(
            "cannot {action}: Helm stops{}",
            first.object.as_ref().map(|id| format!(" at {}", brief(id))).unwrap_or_default()
        ),
        format!("{} cannot {action}: {reason}.", finding.subject),
    )
    .and(format!("`{}` {ending}{about}{purpose}.", first.asker))
}

fn consequence(recovery: &Recovery) -> String {
    match recovery {
        Recovery::Untouched => "Nothing is written by then, so no rollback is needed.".to_owned(),
        Recovery::Pending => {
            "There is no rollback: the release stays `pending-upgrade`, which stops every later upgrade.".to_owned()
        }
        Recovery::HalfApplied => "The command asks for no rollback, so the release stays half applied.".to_owned(),
        Recovery::RollbackLoses(id) => {
            format!("The rollback fails too, as Helm 3 cannot take back {id}, which it has not yet deleted.")
        }
        Recovery::RolledBack => "The rollback succeeds.".to_owned(),
        Recovery::RollbackFails { refused, .. } if refused.is_empty() => "The rollback fails too.".to_owned(),
        Recovery::RollbackFails { is_in_clean_up, refused } => {
            let what = if *is_in_clean_up { "clean-up before the rollback" } else { "rollback" };
            format!("The {what} fails too, as the account cannot {}.", permissions::in_full(refused))
        }
    }
}

/// Whether an admin is needed, and the advice that goes with it.
fn prospect(way_out: WayOut) -> (&'static str, &'static str) {
    match way_out {
        WayOut::GrantInChart => (
            "An admin could apply it once, but the next upgrade would fail too.",
            "Grant the missing permissions in the chart first.",
        ),
        WayOut::KeepOldGrant => (
            "As it stands, an admin must apply it once.",
            "Keep the old grant for one more release, or have an admin apply this change once.",
        ),
        WayOut::AdminOnly => (
            "An admin must apply it once.",
            "Have an admin run this upgrade once on each release, and say so in the release notes.",
        ),
        WayOut::ShipRulesFirst => (
            "No admin is needed if the grant arrives first.",
            "Ship the new rules one release ahead of what needs them, or have an admin apply this change once.",
        ),
    }
}

fn orphans(finding: &Finding, change: &Change, objects: &[ObjectRef], lost_with: Option<&Effect>) -> Wording {
    let action = action(change);
    let who = lost_with.map_or("The account".to_owned(), |effect| format!("Once it has {}, the account", done(effect)));
    let wording = Wording::new(
        format!("cannot {action} without leaving behind {}", text::short_list(objects.iter().map(brief), 1)),
        format!(
            "{} cannot {action} cleanly: Helm exits 0 and leaves behind {}.",
            finding.subject,
            text::short_list(objects, 6)
        ),
    );
    let wording = wording.and(format!("{who} cannot {}.", permissions::in_full(&finding.permissions)));
    match change {
        Change::Chart => wording,
        Change::Values { .. } => wording.advising(
            "Grant `get` and `delete` on these objects whatever the values, or have an admin make this change.",
        ),
    }
}

fn under_helm4(finding: &Finding, asker: &str, has_wait_flag: bool) -> Wording {
    let waiter = if has_wait_flag { "--wait" } else { "wait for hooks" };
    let lacked = &finding.permissions;
    let secrets = lacked.iter().find(|it| it.verb == "list" && it.qualified_resource() == "secrets");
    let warning = secrets.and_then(|secrets| secrets.namespace.as_ref()).map(|namespace| {
        format!(" Granting the reads instead would let the account read every Secret in {namespace}.")
    });
    Wording::new(
        format!("would fail under Helm 4's {waiter}"),
        format!("{} works under Helm 3, but would fail under Helm 4's {waiter}.", finding.subject),
    )
    .and(format!("`{asker}` then watches whole kinds, and the account cannot {}.", permissions::in_full(lacked)))
    .advising(rules::text(finding.rule).remedy.clone() + &warning.unwrap_or_default())
}
