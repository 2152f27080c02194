//! Whether each finding of the head is new, by what the base has under the same values.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::counterpart::{Counterparts, moved};
use crate::analysis::escalation::{Network, Place};
use crate::analysis::{Identity, PermissionSet};
use crate::checks::asker_of;
use crate::finding::detail::{Excess, Sign};
use crate::finding::risks::Holder;
use crate::finding::{Cause, Detail, Finding, Mitigation, RuleId, Severity, Subject};
use crate::manifest::{ObjectRef, Workload};
use crate::rbac::{Account, Grants, Permission};
use crate::triage::{History, Occurrence};

/// Sets the history of the head's findings in one variant. `before` has the base's.
/// `is_in_use` is false where the variant sets a value that the base does not know, so that no release has these values.
pub fn assign(sides: &Counterparts, before: &[&Occurrence], now: &mut [Occurrence], is_in_use: bool) {
    let before = before.iter().copied().into_group_map_by(|occurrence| &occurrence.finding.subject);
    for (subject, found) in now.iter_mut().into_group_map_by(|occurrence| occurrence.finding.subject.clone()) {
        let names = sides.names(&subject);
        let grants = names.iter().map(|name| sides.other.grants(name)).collect_vec();
        let bases = names
            .iter()
            .zip(&grants)
            .map(|(name, grants)| SubjectAtBase::new(sides, name, grants, before.get(name).map_or(&[], Vec::as_slice)));
        let bases = bases.collect_vec();
        for occurrence in found {
            let histories = bases.iter().map(|base| base.history(occurrence)).collect_vec();
            let order = [
                History::Existing,
                History::Regression,
                History::NewCall,
                History::NewEvidence,
                History::New,
                History::NewWithItsNeed,
            ];
            occurrence.history = match order.into_iter().find(|history| histories.contains(history)) {
                Some(History::Regression) if !is_in_use => Some(History::New),
                history => history,
            };
        }
    }
}

/// What one subject has, lacks and is reported for at the base.
struct SubjectAtBase<'a> {
    sides: &'a Counterparts<'a>,
    subject: &'a Subject,
    held: PermissionSet,
    holder: Holder<'a>,
    found: HashMap<(RuleId, Option<&'a ObjectRef>), Vec<&'a Occurrence>>,
    /// The findings on objects that the head does not have, and may have renamed.
    on_vanished: Vec<&'a Occurrence>,
    refused: Vec<&'a Occurrence>,
    unused: PermissionSet,
}

impl<'a> SubjectAtBase<'a> {
    fn new(sides: &'a Counterparts, subject: &'a Subject, grants: &'a Grants, found: &'a [&'a Occurrence]) -> Self {
        let of_rule = |rule| found.iter().copied().filter(move |it| it.finding.rule == rule);
        let has_vanished = |it: &&Occurrence| {
            it.finding.object.as_ref().is_some_and(|id| sides.this.analysis.release.get(id).is_none())
        };
        let home = subject.account().map(|account| account.namespace.as_str());
        Self {
            held: sides.other.permissions(subject),
            holder: Holder::new(&sides.other.analysis.release.catalog, grants, home),
            found: found.iter().copied().into_group_map_by(|it| (it.finding.rule, it.finding.object.as_ref())),
            on_vanished: found.iter().copied().filter(has_vanished).collect(),
            refused: of_rule(RuleId::MissingPermission).collect(),
            unused: of_rule(RuleId::UnusedGrant).flat_map(|it| it.finding.permissions.clone()).collect(),
            sides,
            subject,
        }
    }

    fn history(&self, occurrence: &Occurrence) -> History {
        let finding = &*occurrence.finding;
        let permissions: BTreeSet<_> =
            finding.permissions.iter().map(|it| moved(it, &finding.subject, self.subject)).collect();
        let is_held = || permissions.iter().all(|permission| self.held.covers(permission));
        if let (RuleId::MissingPermission, Some(strength)) = (finding.rule, finding.source_strength()) {
            return super::calls::history(self.account(), &finding.permissions, strength);
        }
        let is_existing = match (finding.rule, &finding.cause) {
            (_, Cause::Grant { .. }) => is_held() && self.had_risk(finding, &permissions),
            (_, Cause::SharedIdentity) => is_held(),
            (_, Cause::Route(_)) => self.had_route(finding),
            (_, Cause::Upgrade { is_new_version: true, .. }) => false,
            (RuleId::UnusedGrant, _) => {
                is_held() && permissions.iter().all(|it| self.unused.covers(it) || !self.needed(it))
            }
            (RuleId::MissingPermission, _) if permissions.iter().any(|it| self.met(it)) => return History::Regression,
            (RuleId::MissingPermission, _) => permissions.iter().all(|it| self.lacked(it, occurrence)),
            // One flag repairs this, however many kinds it grows to.
            (RuleId::Helm4Wait, _) => self.found.keys().any(|(rule, _)| *rule == RuleId::Helm4Wait),
            _ => self.had_same(occurrence, &permissions),
        };
        if is_existing {
            History::Existing
        } else if matches!(finding.rule, RuleId::MissingAccount | RuleId::MissingToken) && self.pod_worked(finding) {
            History::Regression
        } else if self.has_gained_evidence(finding) {
            History::NewEvidence
        } else if finding.needed_by().is_some() && !self.needed_all(&permissions) {
            History::NewWithItsNeed
        } else {
            History::New
        }
    }

    /// Exploration may point a pod at a namespace and leave alone the value that grants it there, so that sign is weaker.
    fn has_gained_evidence(&self, finding: &Finding) -> bool {
        let Detail::Inferred(detail) = &finding.detail else { return false };
        let is_explored = self.sides.this.survey.runs[self.sides.this.run].variant.provenance.is_explored();
        let was_held = || finding.permissions.iter().any(|permission| self.held.covers(permission));
        self.account().is_some()
            && (!is_explored || !matches!(detail.sign, Sign::WatchedNamespace { .. }) || was_held())
    }

    /// Some risks take two grants, so the same permissions can be worse than they were.
    fn had_risk(&self, finding: &Finding, permissions: &BTreeSet<Permission>) -> bool {
        let Detail::Excess(detail) = &finding.detail else { return true };
        let risk = match &**detail {
            Excess::Risk(risk) => Some(risk),
            Excess::Wildcard { risks, .. } => risks.first(),
            _ => None,
        };
        risk.is_none()
            || self.holder.dangers_in(permissions).iter().any(|it| it.severity.max(Severity::Low) >= finding.rating())
    }

    fn had_route(&self, finding: &Finding) -> bool {
        let Detail::Excess(detail) = &finding.detail else { return false };
        let (Excess::Route { end, .. }, Some(account)) = (&**detail, self.subject.account()) else { return false };
        let ends = match end {
            Place::Account(other) => self
                .sides
                .names(&other.into())
                .iter()
                .filter_map(Subject::account)
                .cloned()
                .map(Place::Account)
                .collect(),
            _ => vec![end.clone()],
        };
        let by_chance = finding.mitigations.contains(&Mitigation::UncertainRoute);
        Network::from(self.sides.other.analysis, [account]).leads(
            account,
            ends.into_iter().chain([Place::ClusterAdmin]),
            by_chance,
        )
    }

    fn account(&self) -> Option<&'a Identity> {
        self.sides.other.analysis.accounts.get(self.subject.account()?)
    }

    fn needed(&self, permission: &Permission) -> bool {
        self.account().is_some_and(|identity| identity.needs().any(|need| need.permission == *permission))
    }

    fn needed_all(&self, permissions: &BTreeSet<Permission>) -> bool {
        let permissions = permissions.iter().cloned().collect_vec();
        self.subject
            .account()
            .is_some_and(|it| asker_of(self.sides.other.analysis, it, &permissions, &permissions).is_some())
    }

    fn met(&self, permission: &Permission) -> bool {
        let is_refused = self.refused.iter().any(|it| it.finding.permissions.contains(permission));
        let is_met = |identity: &Identity| {
            identity.needs().any(|need| need.permission == *permission && need.is_met(&identity.grants))
        };
        !is_refused && self.account().is_some_and(is_met)
    }

    /// Whether the base is refused this too, or the same on an object that the head has renamed.
    fn lacked(&self, permission: &Permission, now: &Occurrence) -> bool {
        let head = now.finding.account().and_then(|account| self.sides.this.analysis.accounts.get(account));
        let is_gone =
            |name: &Option<String>| head.is_some_and(|head| head.needs().all(|need| need.permission.name != *name));
        let as_grave = self.refused.iter().filter(|earlier| earlier.own_severity() >= now.own_severity());
        as_grave.flat_map(|earlier| &earlier.finding.permissions).any(|lacked| {
            is_same_kind(lacked, permission)
                && (lacked.name.is_none() || lacked.name == permission.name || is_gone(&lacked.name))
        })
    }

    /// Whether the base has a finding with this key that is as severe, and about at least the same fields.
    fn had_same(&self, now: &Occurrence, permissions: &BTreeSet<Permission>) -> bool {
        let finding = &now.finding;
        let is_object_new =
            finding.object.as_ref().is_some_and(|id| self.sides.other.analysis.release.get(id).is_none());
        let on_same = self.found.get(&(finding.rule, finding.object.as_ref())).into_iter().flatten();
        let kind = |finding: &Finding| finding.object.as_ref().map(|id| id.kind.clone());
        let on_renamed = self.on_vanished.iter().filter(|it| is_object_new && kind(&it.finding) == kind(finding));
        // An absent account is one finding, on whichever of its pods comes first.
        let on_any = now.key.spans_lines().then(|| self.found.values().flatten()).into_iter().flatten();
        let alike = on_same.chain(on_renamed).chain(on_any);
        let (mut fields, mut rest) = (finding.fields.iter().collect::<HashSet<_>>(), permissions.iter().collect_vec());
        alike.filter(|it| is_same_cause(&it.finding, finding) && it.own_severity() >= now.own_severity()).any(
            |earlier| {
                fields.retain(|field| !earlier.finding.fields.contains(*field));
                rest.retain(|permission| {
                    !earlier.finding.permissions.iter().any(|known| is_same_kind(known, permission))
                });
                fields.is_empty() && rest.is_empty()
            },
        )
    }

    /// Whether the base runs this workload with an account and a token.
    fn pod_worked(&self, finding: &Finding) -> bool {
        let base = self.sides.other.analysis;
        let Some(workload) = finding.object.as_ref().and_then(|id| base.release.get(id)).and_then(Workload::of) else {
            return false;
        };
        let account = Account::of(&workload);
        let Some(identity) = base.accounts.get(&account) else { return false };
        let mut usages = identity
            .usages
            .iter()
            .filter(|usage| usage.workload.as_ref().is_some_and(|it| it.object.id == workload.object.id));
        match finding.rule {
            RuleId::MissingToken => usages.any(|usage| !usage.lacks_token && !usage.needs.is_empty()),
            _ => identity.object.is_some() && !self.found.keys().any(|(rule, _)| *rule == RuleId::MissingAccount),
        }
    }
}

/// A list of fields may lose its first, by which its cause is named.
pub(super) fn is_same_cause(a: &Finding, b: &Finding) -> bool {
    a.rule == b.rule
        && (a.cause == b.cause || (matches!(a.cause, Cause::Written(_)) && !a.fields.is_disjoint(&b.fields)))
}

/// Whether `known` is the same request as `permission` or a wider one, whatever the object's name.
pub(super) fn is_same_kind(known: &Permission, permission: &Permission) -> bool {
    let fits = |wide: &str, narrow: &str| wide == narrow || wide == "*";
    fits(&known.verb, &permission.verb)
        && fits(&known.api_group, &permission.api_group)
        && fits(&known.resource, &permission.resource)
        && (known.namespace.is_none() || known.namespace == permission.namespace)
}
