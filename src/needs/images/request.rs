//! Turns a profile's request into permissions.

use itertools::iproduct;

use super::profile::ProfileRequest;
use super::scope::Scope;
use super::setting::Setting;
use crate::manifest::Known;
use crate::needs::Matching;
use crate::rbac::Permission;

#[derive(Default)]
pub(super) struct Asked {
    pub permissions: Vec<Asking>,
    /// Why some of the request is left out.
    pub gaps: Vec<String>,
}

pub(super) struct Asking {
    pub permission: Permission,
    pub matching: Matching,
    /// The namespace is the pod's for want of a better one; any other may be right.
    pub anywhere: bool,
    pub guessed: bool,
}

struct Target {
    group: String,
    resource: String,
    namespaced: bool,
    guessed: bool,
}

impl Asked {
    pub fn of(request: &ProfileRequest, scope: &Scope) -> Self {
        let mut asked = Self::default();
        let verbs = asked.texts(&request.verbs, scope);
        for (url, verb) in iproduct!(asked.texts(&request.urls, scope), &verbs).take_while(|_| scope.spend(1)) {
            let permission = Permission::url(verb, &url);
            asked.permissions.push(Asking { permission, matching: Matching::Request, anywhere: false, guessed: false });
        }
        let [namespaces, names] = [&request.namespace, &request.name].map(|template| {
            let values = template.as_ref().map(|template| scope.fill(template)).unwrap_or_default();
            if values.is_empty() { vec![None] } else { values.into_iter().map(Some).collect() }
        });
        for target in asked.targets(request, scope) {
            let namespaces = if target.namespaced { &namespaces[..] } else { &[None] };
            for (namespace, name, verb) in iproduct!(namespaces, &names, &verbs).take_while(|_| scope.spend(1)) {
                let anywhere = matches!(namespace, Some(Setting::Unknown));
                let namespace = match namespace {
                    None => None,
                    Some(Setting::Unknown) => Some(scope.container.namespace()),
                    Some(Setting::Text(text)) if is_plain(text) => Some(&**text),
                    Some(other) => {
                        asked.leave_out(other);
                        continue;
                    }
                };
                let known_name = name.as_ref().and_then(Setting::as_text).filter(|name| is_plain(name));
                let matching =
                    if name.is_some() == known_name.is_some() { Matching::Request } else { Matching::SomeName };
                let permission = Permission::new(verb, &target.group, &target.resource);
                let permission = permission.within(namespace).named(known_name);
                asked.permissions.push(Asking { permission, matching, anywhere, guessed: target.guessed });
            }
        }
        asked
    }

    fn targets(&mut self, request: &ProfileRequest, scope: &Scope) -> Vec<Target> {
        let catalog = &scope.container.release.catalog;
        let groups = match &request.api_group {
            None => vec![None],
            Some(template) if scope.fill(template).is_empty() => vec![Some(String::new())],
            Some(template) => self.texts(std::slice::from_ref(template), scope).into_iter().map(Some).collect(),
        };
        let plurals = self.texts(&request.resources, scope).into_iter().map(|plural| (plural, false));
        let kinds = self.texts(&request.kinds, scope).into_iter().map(|kind| (kind, true));
        let mut targets = Vec::new();
        for ((written, is_kind), group) in iproduct!(plurals.chain(kinds), &groups).take_while(|_| scope.spend(1)) {
            let (base, subresource) = written.split_at(written.find('/').unwrap_or(written.len()));
            let row = match group {
                Some(group) if is_kind => Some(catalog.of_kind(&format!("{group}/v1"), base, true)),
                Some(group) => catalog.of_plural(group, base).cloned(),
                None => catalog.resources().find(|row| base == if is_kind { &row.kind } else { &row.plural }).cloned(),
            };
            match (row, group) {
                (Some(row), _) => targets.push(Target {
                    group: row.group.clone(),
                    resource: format!("{}{subresource}", row.plural),
                    namespaced: row.namespaced,
                    guessed: row.known == Known::Guessed,
                }),
                (None, Some(group)) => {
                    targets.push(Target { group: group.clone(), resource: written, namespaced: true, guessed: false });
                }
                (None, None) => self.gaps.push(format!("the API group of {base} is not known")),
            }
        }
        targets
    }

    fn texts(&mut self, templates: &[String], scope: &Scope) -> Vec<String> {
        let mut texts = Vec::new();
        for value in templates.iter().flat_map(|template| scope.fill(template)) {
            match value.as_text().filter(|text| is_plain(text)) {
                Some(text) => texts.push(text.to_owned()),
                None => self.leave_out(&value),
            }
        }
        texts
    }

    fn leave_out(&mut self, value: &Setting) {
        self.gaps.push(match value {
            Setting::Unreadable(reason) => reason.to_string(),
            _ => "a namespace or resource in its settings is not a plain name".to_owned(),
        });
    }
}

/// False for a placeholder that the program or its entrypoint fills in, such as `$NAMESPACE`.
fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c))
}
