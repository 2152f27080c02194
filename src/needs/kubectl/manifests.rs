//! The manifests that kubectl reads with `-f`, and those that `kubectl create TYPE` makes up.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::facts::Line;
use super::types;
use crate::manifest::{Document, Origin, Release, yaml};
use crate::needs::Word;
use crate::needs::call::File;
use crate::needs::requests::Requests;
use crate::rbac::GROUP;

/// The documents of every `-f`. What cannot be read is a gap.
pub fn read(line: &Line, requests: &mut Requests) -> Vec<Arc<Document>> {
    let call = requests.call;
    let stdin = call.stdin.as_ref().map(|text| File { text: text.raw().into(), is_secret: false });
    let mut documents = Vec::new();
    for path in line.flags.items("--filename") {
        let file = if matches!(path, "-" | "/dev/stdin") { stdin.as_ref() } else { call.files.get(path) };
        let is_read = |name: &str| {
            (line.flags.has("--recursive") || !name.contains('/'))
                && [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end))
        };
        let in_folder = call.files.below(path).filter(|(name, _)| file.is_none() && is_read(name));
        let files = file.into_iter().chain(in_folder.map(|(_, file)| file)).collect_vec();
        requests.is_secret |= files.iter().any(|file| file.is_secret);
        let values = files.iter().flat_map(|file| yaml::split(&file.text)).map(|(_, text)| parse(text)).collect_vec();
        if files.is_empty() || values.iter().any(Option::is_none) {
            requests.unknown("manifest");
        }
        documents.extend(values.into_iter().flatten().map(document));
    }
    documents
}

fn parse(text: &str) -> Option<Value> {
    // A substitution that fills whole lines, such as an indented certificate, leaves a line that is not YAML.
    let without_blanks = || text.lines().filter(|line| line.trim() != Word::unknown().raw()).join("\n");
    let value = yaml::parse(text).or_else(|_| yaml::parse(&without_blanks())).ok()?;
    (value.is_null() || value["kind"].is_string()).then_some(value)
}

pub fn document(value: Value) -> Arc<Document> {
    Arc::new(Document::from_value(value, Origin::File { path: "".into(), lines_before: 0 }))
}

/// The object of `kubectl create TYPE NAME`, with the fields that decide what creating it needs.
pub fn generate(line: &Line, release: &Release) -> Option<Value> {
    let (flags, unknown) = (&line.flags, Word::unknown());
    let resource = types::resolve(line.command?.generates.as_ref()?, release).pop()?;
    let mut object = json!({
        "apiVersion": format!("{}/v1", resource.group).trim_start_matches('/'),
        "kind": resource.kind,
        "metadata": {"name": flags.operands.first().map_or(unknown.raw(), String::as_str)},
    });
    if let Some(namespace) = flags.value("--namespace").filter(|_| resource.namespaced) {
        object["metadata"]["namespace"] = namespace.into();
    }
    if resource.kind.ends_with("Binding") {
        let role = flags.value("--role").map(|name| ("Role", name));
        let (kind, name) = role.or(flags.value("--clusterrole").map(|name| ("ClusterRole", name)))?;
        object["roleRef"] = json!({"apiGroup": GROUP, "kind": kind, "name": name});
    } else if resource.kind.ends_with("Role") {
        let (verbs, names) = (flags.items("--verb").collect_vec(), flags.items("--resource-name").collect_vec());
        let on_resource = |typed: &str| {
            let (typed, subresource) = typed.split_at(typed.find('/').unwrap_or(typed.len()));
            let found = types::resolve(typed, release).pop();
            let (group, plural) = found.as_ref().map_or((unknown.raw(), unknown.raw()), |r| (&r.group, &r.plural));
            json!({"apiGroups": [group], "resources": [format!("{plural}{subresource}")], "resourceNames": names, "verbs": verbs})
        };
        let on_url = |url| json!({"nonResourceURLs": [url], "verbs": verbs});
        object["rules"] =
            flags.items("--resource").map(on_resource).chain(flags.items("--non-resource-url").map(on_url)).collect();
    }
    Some(object)
}
