//! Resources that none of a rule's API groups has.

use std::sync::Arc;

use itertools::Itertools;

use super::{FACTS, RuleMistake, narrowed};
use crate::finding::Severity;
use crate::finding::detail::Mistake;
use crate::manifest::{ApiResource, Catalog, Known};
use crate::rbac::Rule;
use crate::text;

/// Every resource has this subresource. Only an admission plugin that few clusters turn on asks about it.
const FINALIZERS: &str = "finalizers";

pub(super) fn mistakes(catalog: &Catalog, rule: &Rule) -> Vec<RuleMistake> {
    if rule.verbs.iter().all(|verb| FACTS.verbs_on_any_word.contains(verb)) {
        return Vec::new();
    }
    let lookup = Lookup { catalog, rule };
    let on_urls = rule.urls.iter().filter_map(|url| malformed_url(rule, url));
    // An empty name is how templates keep an optional rule valid.
    let resources = rule.resources.iter().filter(|resource| !resource.is_empty());
    resources.filter_map(|resource| lookup.mistake(resource)).chain(on_urls).collect()
}

fn malformed_url(rule: &Rule, url: &str) -> Option<RuleMistake> {
    let (what, meant) = match url.trim_end_matches('*') {
        stem if stem.contains('*') => {
            (Mistake::UrlWithInnerStar(url.to_owned()), url.split_inclusive('*').next()?.to_owned())
        }
        stem if !stem.is_empty() && !stem.starts_with('/') => (Mistake::RelativeUrl(url.to_owned()), format!("/{url}")),
        _ => return None,
    };
    Some(RuleMistake::new(what, Rule { urls: vec![meant], ..rule.clone() }))
}

struct Lookup<'a> {
    catalog: &'a Catalog,
    rule: &'a Rule,
}

impl<'a> Lookup<'a> {
    fn live(&self) -> impl Iterator<Item = &'a Arc<ApiResource>> {
        let catalog = self.catalog;
        catalog.resources().filter(|resource| !catalog.is_retired(resource))
    }

    fn is_listed(&self, resource: &ApiResource) -> bool {
        self.rule.api_groups.iter().any(|group| *group == resource.group || group == "*")
    }

    /// Whether `group` cannot have a resource that we do not know. A CRD's group has a dot and no capitals.
    fn is_closed(group: &str) -> bool {
        let is_possible = group.contains('.') && !group.contains(|c: char| c.is_uppercase() || "/* ".contains(c));
        group != "*" && (!is_possible || Catalog::is_built_in_group(group))
    }

    /// Whether the catalogue has all that the target version serves in the rule's groups.
    fn knows_every_name(&self) -> bool {
        !self.catalog.version.is_newer_than_catalog()
            || !self.rule.api_groups.iter().any(|group| Catalog::is_built_in_group(group))
    }

    fn mistake(&self, written: &str) -> Option<RuleMistake> {
        let (plural, subresource) = written.split_once('/').map_or((written, None), |(p, s)| (p, Some(s)));
        if written.contains('*') {
            let is_wildcard = plural == "*" && subresource != Some("*");
            return if is_wildcard { self.bogus_group(written) } else { Some(self.pattern(written, plural)) };
        }
        let groups = &self.rule.api_groups;
        let listed = groups.iter().filter_map(|group| self.catalog.of_plural(group, plural)).collect_vec();
        let found = listed.iter().copied().find(|resource| !self.catalog.is_retired(resource));
        if let Some(resource) = found.or_else(|| self.live().find(|r| r.plural == plural && self.is_listed(r))) {
            return self.misspelt_subresource(resource, subresource?);
        }
        let is_closed = groups.iter().all(|group| Self::is_closed(group));
        let meant = |resource: &ApiResource| {
            narrowed(self.rule, &resource.group, &[&*resource.plural].into_iter().chain(subresource).join("/"))
        };
        let mistake = if let Some(home) = self.home_of(plural, is_closed) {
            self.wrong_group(plural, home, meant(home), !listed.is_empty())
        } else if !listed.is_empty() {
            return None;
        } else if let Some((resource, severity)) = self.spelling_of(plural, is_closed) {
            let group = (!self.is_listed(resource)).then(|| resource.group.clone());
            let what = Mistake::Resource { written: plural.to_owned(), meant: resource.plural.clone(), group };
            let mistake = RuleMistake::new(what, meant(resource));
            RuleMistake { is_customary: severity < Severity::High, ..mistake.rated(severity) }
        } else if is_closed && !self.catalog.resources().any(|resource| resource.plural == plural) {
            // A later Kubernetes may add it.
            let what = Mistake::UnknownResource { written: plural.to_owned(), groups: groups.clone() };
            let unknown = RuleMistake::new(what, Rule::default()).rated(Severity::Low);
            self.bogus_group(written).or(self.knows_every_name().then_some(unknown))?
        } else {
            return None;
        };
        Some(if subresource == Some(FINALIZERS) { mistake.rated(Severity::Low) } else { mistake })
    }

    /// The group that has `plural`, if the rule's own groups surely do not, or one of them is a misspelling of it.
    fn home_of(&self, plural: &str, is_closed: bool) -> Option<&'a Arc<ApiResource>> {
        let is_near = |resource: &&Arc<ApiResource>| {
            let is_misspelt = |group: &String| {
                let is_known = self.catalog.resources().any(|other| other.group == *group);
                !is_known && !group.contains("x-k8s") && strsim::osa_distance(group, &resource.group) <= 2
            };
            self.rule.api_groups.iter().any(is_misspelt)
        };
        let mut homes = self.live().filter(|resource| resource.plural == plural).collect_vec().into_iter();
        homes.clone().find(is_near).or(homes.next().filter(|_| is_closed))
    }

    fn wrong_group(&self, plural: &str, home: &ApiResource, meant: Rule, has_moved: bool) -> RuleMistake {
        let groups = self.rule.api_groups.clone();
        let what = Mistake::WrongGroup { resource: plural.to_owned(), groups, home: home.group.clone(), has_moved };
        // OpenShift once served its own kinds from the core group.
        let is_old_openshift = home.group.ends_with("openshift.io") && self.rule.api_groups.contains(&String::new());
        let mistake = RuleMistake::new(what, meant);
        RuleMistake { is_customary: has_moved || is_old_openshift, ..mistake }
    }

    /// The resource that `word` is a misspelling of. A custom group may have resources that we do not know.
    fn spelling_of(&self, word: &str, is_closed: bool) -> Option<(&'a Arc<ApiResource>, Severity)> {
        let lower = word.to_lowercase().replace(['-', '_', ' '], "");
        let lower = lower.split('.').next().unwrap_or_default();
        let is_other_name = |resource: &&Arc<ApiResource>| {
            resource.plural == lower
                || resource.singular == lower
                || resource.short_names.iter().any(|name| name == lower)
        };
        let nearest = |resources: Vec<&'a Arc<ApiResource>>| {
            let plural = text::nearest(lower, resources.iter().map(|resource| &*resource.plural))?;
            resources.iter().copied().find(|resource| resource.plural == plural)
        };
        let listed = self.live().filter(|resource| self.is_listed(resource)).collect_vec();
        if let Some(resource) = listed.iter().copied().find(is_other_name) {
            return Some((resource, Severity::High));
        }
        if !self.knows_every_name() {
            return None;
        }
        if !is_closed {
            let resource = nearest(listed).filter(|resource| strsim::osa_distance(lower, &resource.plural) == 1)?;
            // Sibling kinds can differ in one letter, as `vmagents` and `vlagents` do.
            let is_sure = resource.plural.len() != lower.len();
            let severity = if is_sure { Severity::High } else { Severity::Medium };
            return (resource.known != Known::Popular).then_some((resource, severity));
        }
        let elsewhere = || self.live().filter(|resource| resource.known == Known::Served).find(is_other_name);
        Some((elsewhere().or_else(|| nearest(listed))?, Severity::High))
    }

    fn misspelt_subresource(&self, resource: &ApiResource, written: &str) -> Option<RuleMistake> {
        let known = resource.subresources.iter().map(String::as_str).chain([FINALIZERS]);
        let meant = text::nearest(written, known).filter(|meant| *meant != written && self.knows_every_name())?;
        let plural = &resource.plural;
        let meant = format!("{plural}/{meant}");
        let rule = narrowed(self.rule, &resource.group, &meant);
        Some(RuleMistake::new(Mistake::Subresource { written: format!("{plural}/{written}"), meant }, rule))
    }

    fn pattern(&self, written: &str, plural: &str) -> RuleMistake {
        let prefix = plural.split('*').next().unwrap_or_default();
        let listed = || self.live().filter(|resource| self.is_listed(resource));
        let resources = match listed().find(|resource| resource.plural == plural) {
            _ if plural == "*" => vec!["*".to_owned()],
            Some(resource) => resource.subresources.iter().map(|sub| format!("{plural}/{sub}")).collect(),
            None => listed().map(|resource| resource.plural.clone()).filter(|name| name.starts_with(prefix)).collect(),
        };
        let meant = Rule { resources, ..self.rule.clone() };
        RuleMistake::new(Mistake::ResourcePattern(written.to_owned()), meant)
    }

    /// A rule none of whose groups can exist, on resources that say nothing of the right one.
    fn bogus_group(&self, resource: &str) -> Option<RuleMistake> {
        let groups = &self.rule.api_groups;
        if !groups.iter().all(|group| Self::is_closed(group) && !Catalog::is_built_in_group(group)) {
            return None;
        }
        let written = groups.first()?;
        let lower = written.to_lowercase();
        let meant = match lower.split('/').next().unwrap_or_default() {
            "core" | "v1" => "",
            group if group.contains('.') || Catalog::is_built_in_group(group) => group,
            short => &self.live().find(|resource| resource.group.starts_with(&format!("{short}.")))?.group,
        };
        let what = if written.contains('*') {
            Mistake::GroupPattern(written.clone())
        } else {
            Mistake::Group { written: written.clone(), meant: meant.to_owned() }
        };
        Some(RuleMistake::new(what, narrowed(self.rule, meant, resource)))
    }
}
