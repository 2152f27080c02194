//! Rules that do not grant what they appear to.

use itertools::Itertools;

use super::{Fix, Wording, grant_fix, object_names, permissions};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::Mistake;
use crate::rbac::{self, Account, Rule};
use crate::text;

pub(super) fn of(
    finding: &Finding,
    analysis: &ReleaseAnalysis,
    mistakes: &[Mistake],
    accounts: &[Account],
    is_covered: bool,
) -> Wording {
    let (id, lost) = (object_names(finding).0, &finding.permissions);
    let problems = text::short_list(mistakes.iter().map(problem).unique(), 3);
    let is_cluster_scoped = mistakes.iter().all(Mistake::is_cluster_scoped);
    let wording = if is_cluster_scoped {
        Wording::new(
            format!("a RoleBinding cannot grant {problems}"),
            format!("{id} lists {problems}, but a RoleBinding grants nothing at cluster scope."),
        )
    } else {
        Wording::new(problems.clone(), format!("In {id}, {problems}."))
    };
    if is_covered {
        return wording.and("Another rule grants what was meant.").advising("Remove that part of the rule.");
    }
    let wording = wording.and_any((!lost.is_empty()).then(|| match text::short_list(accounts, 2) {
        who if who.is_empty() => format!("Those who get the role cannot {}.", permissions::in_full(lost)),
        who => format!("So {who} cannot {}.", permissions::in_full(lost)),
    }));
    let identity = accounts.iter().find_map(|account| analysis.accounts.get(account));
    let advice = mistakes.iter().map(advice).unique().take(3).join(" ");
    let fix = match identity {
        Some(identity) if is_cluster_scoped => {
            let fix = grant_fix::granting(analysis, identity, lost);
            Fix { advice: format!("{advice} {}", fix.advice), ..fix }
        }
        _ => {
            let caveat = identity.and_then(|identity| grant_fix::caveat(analysis, identity, lost));
            let yaml = rbac::compact(lost).values().flatten().unique().map(Rule::to_yaml).join("");
            Fix { advice: [advice].into_iter().chain(caveat).join(" "), yaml }
        }
    };
    Wording { fix, ..wording }
}

fn group_name(group: &str) -> String {
    if group.is_empty() { "the core group (\"\")".to_owned() } else { format!("`{group}`") }
}

fn any_of(groups: &[String]) -> String {
    groups.iter().map(|group| group_name(group)).join(" or ")
}

fn resource_in(meant: &str, group: Option<&str>) -> String {
    format!("`{meant}`{}", group.map(|group| format!(" of {}", group_name(group))).unwrap_or_default())
}

fn problem(mistake: &Mistake) -> String {
    match mistake {
        Mistake::UrlWithInnerStar(url) => format!("the URL `{url}` has a `*` that is not at its end"),
        Mistake::RelativeUrl(url) => format!("the URL `{url}` does not start with `/`"),
        Mistake::Resource { written, meant, group } => {
            format!("`{written}` is not a resource (did you mean {}?)", resource_in(meant, group.as_deref()))
        }
        Mistake::UnknownResource { written, groups } => format!("`{written}` is not a resource of {}", any_of(groups)),
        Mistake::WrongGroup { resource, groups, home, has_moved: true } => {
            format!("`{resource}` has moved from {} to {}", any_of(groups), group_name(home))
        }
        Mistake::WrongGroup { resource, groups, home, .. } => {
            format!("`{resource}` is in {}, not in {}", group_name(home), any_of(groups))
        }
        Mistake::Subresource { written, meant } => {
            format!("`{written}` is not a subresource (did you mean `{meant}`?)")
        }
        Mistake::ResourcePattern(written) => {
            format!("`{written}` matches nothing, as only `*` and `*/SUBRESOURCE` are wildcards")
        }
        Mistake::GroupPattern(written) => format!("`{written}` matches no API group, as only a lone `*` is a wildcard"),
        Mistake::Group { written, meant } => {
            format!("`{written}` is not an API group (did you mean {}?)", group_name(meant))
        }
        Mistake::Verb { written, meant } => format!("`{written}` is not a verb (did you mean `{meant}`?)"),
        Mistake::NamePattern(name) => format!("`{name}` in resourceNames is a literal name, not a pattern"),
        Mistake::PinnedVerb(verb) => format!("`{verb}` is pinned by resourceNames, but that request carries no name"),
        Mistake::Name { written, meant, .. } => {
            format!("no {} is named `{written}` (did you mean `{}`?)", meant.kind, meant.name)
        }
        Mistake::ClusterScoped(resource) => format!("`{resource}`"),
    }
}

fn advice(mistake: &Mistake) -> String {
    match mistake {
        Mistake::UrlWithInnerStar(_) | Mistake::RelativeUrl(_) => {
            "Write the whole path, with `*` only at its end.".to_owned()
        }
        Mistake::Resource { meant, group, .. } => format!("Write {}.", resource_in(meant, group.as_deref())),
        Mistake::UnknownResource { .. } => "Correct the resource or its group.".to_owned(),
        Mistake::WrongGroup { resource, home, .. } => format!("Grant `{resource}` in {}.", group_name(home)),
        Mistake::Subresource { meant, .. } => format!("Write `{meant}`."),
        Mistake::ResourcePattern(_) => "List each resource and subresource that is needed, out of these.".to_owned(),
        Mistake::GroupPattern(_) => "List each group.".to_owned(),
        Mistake::Group { meant, .. } => format!("Write {}.", group_name(meant)),
        Mistake::Verb { meant, .. } => format!("Write `{meant}`."),
        Mistake::NamePattern(_) => "List each name, or remove resourceNames to allow any.".to_owned(),
        Mistake::PinnedVerb(verb) => format!("Move `{verb}` to a rule without resourceNames."),
        Mistake::Name { location, .. } => format!("Name it with the expression that names the object ({location})."),
        Mistake::ClusterScoped(_) => {
            "Grant that through a ClusterRoleBinding, or leave it out if the program can do without.".to_owned()
        }
    }
}
