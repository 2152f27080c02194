//! `resourceNames` that cannot match.

use itertools::{Itertools, iproduct};

use super::{Review, RuleMistake, narrowed};
use crate::analysis::Identity;
use crate::checks::wiring::names::{self, Stems};
use crate::finding::Severity;
use crate::finding::detail::Mistake;
use crate::manifest::{ApiResource, Known, Object, Workload};
use crate::rbac::{Permission, Rule};

pub(super) fn mistakes(review: &Review, rule: &Rule) -> Vec<RuleMistake> {
    let catalog = &review.wiring.analysis.release.catalog;
    let mut mistakes = Vec::new();
    for (group, written) in iproduct!(&rule.api_groups, &rule.resources).filter(|_| !rule.resource_names.is_empty()) {
        let rule = narrowed(rule, group, written);
        // Where no object stands behind the resource, as with signers, a name may mean anything.
        let resource = catalog.of_plural(group, written.split('/').next().unwrap_or_default());
        if let Some(resource) =
            resource.filter(|resource| resource.known != Known::Virtual && !catalog.is_retired(resource))
        {
            mistakes.extend(pattern(&rule));
            mistakes.extend(pinned_create(review, &rule, resource));
            mistakes.extend(rule.resource_names.iter().filter_map(|name| drifted(review, &rule, resource, name)));
        } else if written == "*" {
            mistakes.extend(pattern(&rule));
        }
    }
    mistakes
}

fn pattern(rule: &Rule) -> Option<RuleMistake> {
    let name = rule.resource_names.iter().find(|name| name.contains('*'))?;
    Some(RuleMistake::new(Mistake::NamePattern(name.clone()), Rule { resource_names: Vec::new(), ..rule.clone() }))
}

/// The objects of the release that the role's rules on this resource can reach.
fn in_reach<'a>(review: &'a Review, resource: &'a ApiResource) -> impl Iterator<Item = &'a Object> {
    let scopes = review.scopes();
    let objects = review.wiring.analysis.release.all_objects().map(|object| &**object);
    objects.filter(move |object| {
        (&object.resource.group, &object.resource.plural) == (&resource.group, &resource.plural)
            && scopes
                .iter()
                .any(|scope| scope.is_none() || !resource.namespaced || *scope == object.id.namespace.as_deref())
    })
}

fn pinned_create(review: &Review, rule: &Rule, resource: &ApiResource) -> Option<RuleMistake> {
    let is_pinned = rule.resources[0] == resource.plural && rule.resource_names.iter().all(|name| !name.is_empty());
    let verb =
        ["create", "deletecollection"].into_iter().find(|verb| is_pinned && rule.verbs.iter().any(|v| v == verb))?;
    let meant = Rule { verbs: vec![verb.to_owned()], resource_names: Vec::new(), ..rule.clone() };
    // Server-side apply creates by name.
    let mut needs = review.identities().flat_map(|identity| identity.needs());
    if needs.any(|need| need.permission.verb == verb && rule.allows(&need.permission)) {
        return None;
    }
    let exists = |name: &String| in_reach(review, resource).any(|object| object.id.name == *name);
    let severity = if verb != "create" || rule.resource_names.iter().all(exists) {
        Severity::Low
    } else if !resource.namespaced && rule.verbs.iter().any(|verb| verb == "delete") {
        // A generator's full set of verbs, on a CRD or webhook that is installed apart.
        Severity::Medium
    } else {
        Severity::High
    };
    let mistake = RuleMistake::new(Mistake::PinnedVerb(verb), meant);
    Some(RuleMistake { is_customary: true, ..mistake.rated(severity) })
}

/// A name that no object has, where one of that kind is named nearly so. The program may create it at run time.
fn drifted(review: &Review, rule: &Rule, resource: &ApiResource, name: &str) -> Option<RuleMistake> {
    let analysis = review.wiring.analysis;
    let objects = in_reach(review, resource).collect_vec();
    if objects.is_empty() || name.is_empty() || objects.iter().any(|object| object.id.name == name) {
        return None;
    }
    let mut unpinned = objects.into_iter().filter(|object| !rule.resource_names.contains(&object.id.name));
    let stems = Stems::of(analysis);
    let alike = unpinned.clone().find(|object| stems.are_alike(name, &object.id.name));
    let is_wanted = |object: &&Object| {
        let is_told = |workload: &Workload| names::is_told_of(workload, &object.id.name, &resource.singular);
        review.identities().flat_map(Identity::workloads).any(is_told)
            && rule.verbs.iter().all(|verb| !review.is_granted(&Permission::on(verb, object)))
    };
    let meant = alike.or_else(|| unpinned.find(is_wanted).filter(|_| analysis.is_own_name(name)))?;
    if review.is_granted(&Permission::on_kind_of("create", meant)) || names::is_spelt_out(analysis, name) {
        return None;
    }
    let what = Mistake::Name { written: name.to_owned(), meant: meant.id.clone(), location: meant.location() };
    Some(RuleMistake::new(what, Rule { resource_names: vec![meant.id.name.clone()], ..rule.clone() }))
}
