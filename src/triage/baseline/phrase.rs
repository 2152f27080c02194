//! Permissions as the baseline writes them: `get, list secrets named a, b in apps`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::rbac::{self, Permission, Rule};

/// What would end a word, or make a YAML comment.
const IN_WORD: &AsciiSet = &CONTROLS.add(b' ').add(b',').add(b';').add(b'%').add(b'#').add(b'\'');
const IN_RESOURCE: &AsciiSet = &IN_WORD.add(b'.').add(b':');
const EMPTY: &str = "''";
/// Marks a non-resource URL that does not start with a slash.
const URL: &str = "url:";
const HELP: &str =
    "write `VERB, ... RESOURCE[.GROUP], ... [named NAME, ...]`, and then `cluster-wide` or `in NAMESPACE`";

fn encode(word: &str, reserved: &'static AsciiSet) -> String {
    if word.is_empty() { EMPTY.to_owned() } else { utf8_percent_encode(word, reserved).to_string() }
}

fn decode(word: &str) -> Cow<'_, str> {
    percent_decode_str(if word == EMPTY { "" } else { word }).decode_utf8_lossy()
}

fn target(permission: &Permission) -> String {
    let Permission { resource, api_group, .. } = permission;
    let (plural, subresource) = resource.split_at(resource.find('/').filter(|at| *at > 0).unwrap_or(resource.len()));
    let group = if api_group.is_empty() {
        String::new()
    } else {
        format!(".{}", encode(api_group, IN_WORD).replace('/', "%2F"))
    };
    let subresource = utf8_percent_encode(subresource, IN_WORD);
    match (permission.is_url, resource.starts_with('/')) {
        (true, true) => encode(resource, IN_WORD),
        (true, false) => format!("{URL}{}", encode(resource, IN_WORD)),
        (false, _) => format!("{}{group}{subresource}", encode(plural, IN_RESOURCE).replace('/', "%2F")),
    }
}

/// One phrase for each set of verbs, names and namespace.
pub fn write(permissions: &BTreeSet<Permission>) -> Vec<String> {
    let scopes = rbac::compact(permissions);
    let rules = scopes.iter().flat_map(|(namespace, rules)| rules.iter().map(move |rule| (namespace, rule)));
    let groups = rules.into_group_map_by(|(namespace, rule)| (*namespace, &rule.verbs, &rule.resource_names));
    let list = |words: &[String]| words.iter().map(|word| encode(word, IN_WORD)).join(", ");
    let phrases = groups.into_iter().map(|((namespace, verbs, names), rules): (_, Vec<(_, &Rule)>)| {
        let targets =
            rules.iter().flat_map(|(_, rule)| rule.permissions(None)).map(|it| target(&it)).sorted().dedup().join(", ");
        let named = if names.is_empty() { String::new() } else { format!(" named {}", list(names)) };
        let scope =
            namespace.as_ref().map_or("cluster-wide".to_owned(), |name| format!("in {}", encode(name, IN_WORD)));
        format!("{} {targets}{named} {scope}", list(verbs))
    });
    phrases.sorted().collect()
}

/// The error says what is wrong with it.
pub fn read(phrase: &str) -> Result<Vec<Permission>, String> {
    let tight = phrase.split(',').map(str::trim).join(",");
    let words = tight.split_whitespace().collect_vec();
    let (words, namespace) = match &words[..] {
        [rest @ .., "cluster-wide"] => (rest, None),
        [rest @ .., "in", namespace] => (rest, Some(decode(namespace))),
        _ => return Err(format!("`{phrase}` does not say where; {HELP}")),
    };
    let (verbs, targets, names) = match words {
        [verbs, targets] => (verbs, targets, vec![None]),
        [verbs, targets, "named", names] => (verbs, targets, names.split(',').map(|name| Some(decode(name))).collect()),
        _ => return Err(format!("`{phrase}` is not a permission; {HELP}")),
    };
    let permissions = iproduct!(verbs.split(','), targets.split(','), &names).map(|(verb, target, name)| {
        on_target(&decode(verb), target).within(namespace.as_deref()).named(name.as_deref())
    });
    Ok(permissions.collect())
}

fn on_target(verb: &str, target: &str) -> Permission {
    if let Some(url) = target.strip_prefix(URL).or(target.starts_with('/').then_some(target)) {
        return Permission::url(verb, &decode(url));
    }
    let (qualified, subresource) = target.split_at(target.find('/').unwrap_or(target.len()));
    let (plural, group) = qualified.split_once('.').unwrap_or((qualified, ""));
    Permission::new(verb, &decode(group), &format!("{}{}", decode(plural), decode(subresource)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_as_a_sentence() {
        let permissions = read("get ,list  deployments.apps/scale, pods named a in apps").unwrap();
        assert_eq!(
            write(&permissions.into_iter().collect()),
            ["get, list deployments.apps/scale, pods named a in apps"]
        );
    }

    proptest! {
        #[test]
        fn any_permission_reads_back(
            words in proptest::array::uniform3("([a*./:,% '#é]|in|named|url:|cluster-wide){0,3}"),
            name in proptest::option::of("([a, ']|in){0,2}"),
            namespace in proptest::option::of("a|in|named"),
            is_url: bool,
        ) {
            let [verb, group, resource] = &words;
            let permission = if is_url { Permission::url(verb, resource) } else { Permission::new(verb, group, resource).named(name.as_deref()) };
            let permission = permission.within(namespace.as_deref());
            prop_assert_eq!(read(&write(&[permission.clone()].into())[0]), Ok(vec![permission]));
        }
    }
}
