//! One policy rule, and the two questions that the API server asks of it.

use itertools::{Itertools, iproduct};
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::Permission;
use crate::manifest::yaml;

/// Leaves room to indent a rule in an 80-column report.
const YAML_WIDTH: usize = 68;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
    pub resource_names: Vec<String>,
    pub urls: Vec<String>,
    pub verbs: Vec<String>,
}

impl From<PolicyRule> for Rule {
    fn from(rule: PolicyRule) -> Self {
        Self {
            api_groups: rule.api_groups.unwrap_or_default(),
            resources: rule.resources.unwrap_or_default(),
            resource_names: rule.resource_names.unwrap_or_default(),
            urls: rule.non_resource_urls.unwrap_or_default(),
            verbs: rule.verbs,
        }
    }
}

fn lists(list: &[String], wanted: &str) -> bool {
    list.iter().any(|item| item == "*" || item == wanted)
}

impl Rule {
    /// Whether this rule authorizes a request. A nameless request has the name `""`.
    pub fn allows(&self, request: &Permission) -> bool {
        self.reaches(request) && self.admits_name(Some(request.name.as_deref().unwrap_or_default()))
    }

    /// Whether this rule holds a permission in the sense of the escalation check: no list of names holds "any name".
    pub fn covers(&self, permission: &Permission) -> bool {
        self.reaches(permission) && self.admits_name(permission.name.as_deref())
    }

    /// Whether the verb and resource match, whatever the name.
    pub fn reaches(&self, permission: &Permission) -> bool {
        if !lists(&self.verbs, &permission.verb) {
            return false;
        }
        let resource = &permission.resource;
        if permission.is_url {
            let by_prefix = |url: &str| url.ends_with('*') && resource.starts_with(url.trim_end_matches('*'));
            return self.urls.iter().any(|url| url == resource || by_prefix(url));
        }
        let by_subresource =
            |(_, subresource)| self.resources.iter().any(|r| r.strip_prefix("*/") == Some(subresource));
        lists(&self.api_groups, &permission.api_group)
            && (lists(&self.resources, resource) || resource.split_once('/').is_some_and(by_subresource))
    }

    fn admits_name(&self, name: Option<&str>) -> bool {
        self.resource_names.is_empty() || self.resource_names.iter().any(|listed| Some(listed.as_str()) == name)
    }

    /// The single permissions that this rule multiplies out to. Wildcards stay as they are.
    pub fn permissions<'a>(&'a self, namespace: Option<&'a str>) -> impl Iterator<Item = Permission> + 'a {
        let on_resources = iproduct!(&self.api_groups, &self.resources, self.names(), &self.verbs)
            .map(|(group, resource, name, verb)| Permission::new(verb, group, resource).named(name));
        let on_urls = iproduct!(&self.urls, &self.verbs).map(|(url, verb)| Permission::url(verb, url));
        on_resources
            .chain(on_urls)
            .take(crate::limits::RULE_PERMISSIONS)
            .map(move |permission| permission.within(namespace))
    }

    /// Each name that the rule is pinned to, or None for any.
    pub fn names(&self) -> impl Iterator<Item = Option<&str>> + Clone {
        let pinned = self.resource_names.iter().map(|name| Some(name.as_str()));
        pinned.chain(self.resource_names.is_empty().then_some(None))
    }

    pub fn permission_count(&self) -> usize {
        let factors = [self.api_groups.len(), self.resources.len(), self.resource_names.len().max(1)];
        let targets = factors.into_iter().fold(1, usize::saturating_mul).saturating_add(self.urls.len());
        targets.saturating_mul(self.verbs.len())
    }

    /// `*` verbs on `*` resources of every group.
    pub fn is_everything(&self) -> bool {
        self.covers(&Permission::new("*", "*", "*"))
    }

    /// One item of a role's `rules`, unindented.
    pub fn to_yaml(&self) -> String {
        let fields = [
            ("apiGroups", &self.api_groups),
            ("resources", &self.resources),
            ("resourceNames", &self.resource_names),
            ("nonResourceURLs", &self.urls),
            ("verbs", &self.verbs),
        ];
        let line = |(key, list): (&str, &Vec<String>)| {
            let mut lines = vec![format!("{key}: [")];
            for (index, item) in list.iter().enumerate() {
                let item = yaml::scalar(item) + if index + 1 == list.len() { "]" } else { "," };
                match lines.last_mut().filter(|line| line.len() + item.len() < YAML_WIDTH) {
                    Some(line) if index == 0 => *line += &item,
                    Some(line) => *line += &format!(" {item}"),
                    None => lines.push(format!("  {item}")),
                }
            }
            lines.join("\n  ")
        };
        format!("- {}\n", fields.into_iter().filter(|(_, list)| !list.is_empty()).map(line).join("\n  "))
    }
}
