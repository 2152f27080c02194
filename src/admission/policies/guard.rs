//! Whether a policy stops a subject from writing a ConfigMap.

use super::inputs::Input;
use super::request::{Requester, UNNAMED};
use super::{AdmissionRequest, Rule, Scope, Syntax, texts};
use crate::admission::Cluster;
use crate::rbac::Subject;

/// What one rule does about one write, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It is about other operations on the list.
    OtherOperations,
    /// Kyverno never sees the list's namespace.
    Unseen,
    OnlyAudits,
    /// It stops others, and lets this subject through.
    Exempts,
    /// It hangs on something that we cannot work out.
    MayBlock,
    Blocks,
}

/// The rule that comes closest to stopping `subject` from one write of the list in `namespace`.
pub fn strongest<'c>(
    cluster: &'c Cluster,
    input: &Input,
    namespace: Option<&str>,
    subject: &Subject,
    (operation, verb): (&str, &str),
) -> Option<(Effect, &'c Rule<'c>)> {
    let lists = input.lists(cluster.release);
    let list = lists.first();
    let request = AdmissionRequest {
        operation: operation.to_owned(),
        is_on_collection: verb == "deletecollection",
        kind: "ConfigMap".to_owned(),
        yields_pods: false,
        name: input.name.as_deref().or(list.map(|list| &*list.id.name)).unwrap_or(UNNAMED).to_owned(),
        // Whoever creates the list chooses its labels, but for those that the policy selects it by.
        labels: list
            .filter(|_| operation != "CREATE" || input.name.is_none())
            .map(|l| l.labels().clone())
            .unwrap_or_default(),
        requester: Some(Requester::of(subject, cluster.rbac)),
        ..AdmissionRequest::any_pod().within(cluster.release, namespace.unwrap_or(UNNAMED))
    };
    let validating = cluster.rules().iter().filter(|rule| rule.validates);
    validating
        .filter_map(|rule| Some((effect(rule, &request)?, rule)))
        .min_by_key(|(effect, _)| std::cmp::Reverse(*effect))
}

fn effect(rule: &Rule, request: &AdmissionRequest) -> Option<Effect> {
    let is_seen = rule.unseen().holds(request) != Some(true);
    let is_elsewhere = rule.policy.id.namespace.as_ref().is_some_and(|own| *own != request.namespace);
    let parts = [&rule.matched, &!rule.excluded.clone(), &!rule.excepted.clone(), &rule.conditions, &rule.denied];
    let fails = Scope::All(parts.map(Scope::clone).into());
    // A rule on what any ConfigMap may hold is no guard.
    let is_about_access = || {
        let mut texts = texts(rule.body);
        texts.any(|(_, text)| text.contains("userInfo") || text.contains("authorizer") || text.contains(&request.name))
    };
    // The API server compares `resourceNames` with the name of the request.
    let is_missed = request.is_on_collection
        && rule.syntax == Syntax::Kubernetes
        && rule.matched.holds(&AdmissionRequest { name: String::new(), ..request.clone() }) == Some(false);
    let by_stranger = AdmissionRequest { requester: Some(Requester::stranger()), ..request.clone() };
    let singly = AdmissionRequest { is_on_collection: false, ..by_stranger.clone() };
    let updating = AdmissionRequest { operation: "UPDATE".to_owned(), ..singly.clone() };
    let deleting = AdmissionRequest { operation: "DELETE".to_owned(), ..singly };
    let effect = match fails.holds(request).map(|fails| fails && !is_missed) {
        _ if is_elsewhere => return None,
        Some(true) => Effect::Blocks,
        None if is_about_access() => Effect::MayBlock,
        Some(false) if !is_missed && fails.holds(&by_stranger) == Some(true) => Effect::Exempts,
        _ if [updating, deleting].iter().any(|other| fails.holds(other) == Some(true)) => {
            return Some(Effect::OtherOperations);
        }
        _ => return None,
    };
    Some(match rule.enforced.holds(request) {
        _ if !is_seen => Effect::Unseen,
        Some(false) => Effect::OnlyAudits,
        Some(true) => effect,
        None => effect.min(Effect::MayBlock),
    })
}
