//! Each risk of each grant that the release makes, rated by its reach.

use std::collections::HashMap;

use itertools::Itertools;

use super::justification::{asker_of, asker_of_wildcard};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::Excess;
use crate::finding::risks::{self, Danger, Holder};
use crate::finding::{Cause, Finding, Mitigation, Reach, RuleId, Scope, Severity};
use crate::manifest::Owner;
use crate::rbac::{Grant, Grants, Permission, Sharers, Subject};

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let bindings = analysis.policy.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes);
    let subjects = bindings.flat_map(|binding| &binding.subjects).sorted().dedup();
    subjects.flat_map(|subject| of_subject(analysis, subject)).collect()
}

fn of_subject(analysis: &ReleaseAnalysis, subject: &Subject) -> Vec<Finding> {
    let policy = &analysis.policy;
    let direct =
        Grants(policy.bindings_of(subject).iter().flat_map(|binding| policy.grants_through(binding)).collect());
    let granted = direct.iter().filter(|grant| grant.is_from_release()).collect_vec();
    let shared = granted.iter().filter_map(|grant| shared_identity(subject, grant));
    if subject.sharers() == Some(Sharers::Superusers) {
        return shared.collect();
    }
    let held = subject.account().map(|account| analysis.grants_of(account));
    let home = subject.account().map(|account| account.namespace.as_str());
    let holder = Holder::new(&analysis.release.catalog, held.as_deref().unwrap_or(&direct), home);
    let dangers = granted.iter().map(|grant| holder.distinct_dangers(grant.rule(), grant.namespace())).collect_vec();
    let mut by_risk: HashMap<_, Vec<Permission>> = HashMap::new();
    for (grant, dangers) in granted.iter().zip(&dangers) {
        for Danger { risk, permissions, .. } in dangers {
            let verbs = by_risk.entry((risk.id.as_str(), grant.namespace())).or_default();
            *verbs = verbs.iter().chain(permissions).unique_by(|permission| &permission.verb).cloned().collect();
        }
    }
    let review = SubjectReview { analysis, subject, by_risk };
    let mut findings =
        granted.iter().zip(&dangers).flat_map(|(grant, dangers)| review.of_grant(grant, dangers)).collect_vec();
    let worst = findings.iter().map(Finding::rating).max();
    findings.extend(shared.filter(|shared| Some(shared.rating()) > worst));
    findings
}

struct SubjectReview<'a> {
    analysis: &'a ReleaseAnalysis,
    subject: &'a Subject,
    /// One permission for each verb by which the subject has a risk in a namespace, through whichever rules.
    by_risk: HashMap<(&'static str, Option<&'a str>), Vec<Permission>>,
}

impl SubjectReview<'_> {
    fn of_grant(&self, grant: &Grant, dangers: &[Danger]) -> Vec<Finding> {
        if let Some(finding) = self.everything(grant) {
            vec![finding]
        } else if has_wildcard(grant) || (dangers.is_empty() && is_wild(&grant.rule().api_groups)) {
            vec![self.wildcard(grant, dangers)]
        } else {
            dangers.iter().filter_map(|danger| self.risk(grant, danger)).collect()
        }
    }

    fn finding(&self, grant: &Grant, rule: RuleId, severity: Severity, risk: &'static str, detail: Excess) -> Finding {
        let scope = Scope::of(grant.namespace(), self.subject.account(), &self.analysis.release.namespace);
        let reach = Reach { scope, is_pinned: risk != risks::ADMIN_ROLE && !grant.rule().resource_names.is_empty() };
        Finding::rated(rule, severity, grant.location(), detail)
            .on(grant.object())
            .of(self.subject)
            .because(Cause::Grant { risk, reach })
    }

    fn asker(&self, grant: &Grant, danger: &Danger) -> Option<&str> {
        let same_risk = &self.by_risk[&(danger.risk.id.as_str(), grant.namespace())];
        let find = if has_wildcard(grant) { asker_of_wildcard } else { asker_of };
        find(self.analysis, self.subject.account()?, &danger.permissions, same_risk)
    }

    fn everything(&self, grant: &Grant) -> Option<Finding> {
        let role = &grant.role.object.id;
        let built_in = (!grant.is_written_in_release() && role.namespace.is_none()).then_some(role.name.as_str());
        let (rule, risk) = match built_in {
            Some("admin" | "edit") => (RuleId::RiskyGrant, risks::ADMIN_ROLE),
            _ if !grant.rule().is_everything() => return None,
            None if grant.namespace().is_some() => (RuleId::WildcardGrant, risks::EVERYTHING),
            _ => (RuleId::ClusterAdmin, risks::EVERYTHING),
        };
        let owns_cluster = matches!(grant.namespace(), None | Some("kube-system"));
        let severity = if owns_cluster { Severity::Critical } else { Severity::High };
        let detail = built_in.map_or(Excess::Everything, |name| Excess::BuiltInRole(name.to_owned()));
        Some(self.finding(grant, rule, severity, risk, detail).about(grant.permissions()))
    }

    /// A wildcard is rated as the worst grant that it covers.
    fn wildcard(&self, grant: &Grant, dangers: &[Danger]) -> Finding {
        let rating = |danger: Option<&Danger>| danger.map_or(Severity::Low, |it| it.severity.max(Severity::Low));
        let needed = dangers.first().and_then(|worst| self.asker(grant, worst)).map(|asker| Mitigation::Needed {
            asker: asker.to_owned(),
            rest: rating(dangers.iter().find(|danger| self.asker(grant, danger).is_none())),
        });
        let risks = dangers.iter().map(|danger| danger.risk).unique_by(|risk| &risk.id).collect_vec();
        let worst = risks.first().map_or(risks::UNLISTED, |risk| &risk.id);
        let detail = Excess::Wildcard { grant: grant.clone(), risks };
        self.finding(grant, RuleId::WildcardGrant, rating(dangers.first()), worst, detail)
            .about(grant.permissions())
            .mitigated_by(needed)
    }

    fn risk(&self, grant: &Grant, danger: &Danger) -> Option<Finding> {
        let Danger { risk, severity, permissions } = danger;
        let needed =
            self.asker(grant, danger).map(|asker| Mitigation::Needed { asker: asker.to_owned(), rest: Severity::Info });
        let is_unremarkable = *severity == Severity::Info && needed.is_some();
        let finding = self.finding(grant, risk.rule, *severity, &risk.id, Excess::Risk(risk));
        (!is_unremarkable).then(|| finding.about(permissions.clone()).mitigated_by(needed))
    }
}

fn is_wild(list: &[String]) -> bool {
    list.iter().any(|item| item == "*")
}

fn has_wildcard(grant: &Grant) -> bool {
    let rule = grant.rule();
    (is_wild(&rule.verbs) || is_wild(&rule.resources)) && (rule.urls.is_empty() || grant.is_written_in_release())
}

/// Even a harmless rule is reported when many callers get it.
fn shared_identity(subject: &Subject, grant: &Grant) -> Option<Finding> {
    let sharers = subject.sharers().filter(|_| grant.rule().urls.is_empty())?;
    let severity = if sharers == Sharers::Anyone { Severity::High } else { Severity::Low };
    let binding = &grant.binding.object;
    let finding = Finding::rated(
        RuleId::RiskyGrant,
        severity,
        binding.locate("/subjects"),
        Excess::SharedIdentity(grant.clone()),
    );
    Some(finding.on(binding).of(subject).because(Cause::SharedIdentity).about(grant.permissions()))
}
