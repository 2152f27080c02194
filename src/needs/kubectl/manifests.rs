//! The manifests that kubectl reads with `-f`, and those that `kubectl create TYPE` makes up.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::facts::Line;
use super::types;
use crate::manifest::{Document, Json, Object, Origin, Release, yaml};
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
        let crds = if files.is_empty() { crds_in_image(path, requests) } else { Vec::new() };
        if !crds.is_empty() {
            requests.gap(format!(
                "the manifests of `{}` are in the image, and taken to be the chart's CRDs",
                requests.asker
            ));
            documents.extend(crds);
        } else if files.is_empty() || values.iter().any(Option::is_none) {
            requests.unknown("manifest");
        }
        documents.extend(values.into_iter().flatten().map(document));
    }
    documents
}

/// The CRDs of the workload's own chart, if `path` lies in the image and is named for all of them, as `crds/` is.
fn crds_in_image(path: &str, requests: &Requests) -> Vec<Arc<Document>> {
    let container = requests.container;
    let absolute = format!("{}/", requests.call.files.absolute(path));
    let mut mounts = container.spec.items("/volumeMounts").iter().filter_map(|mount| mount.text("/mountPath"));
    let is_mounted = mounts.any(|mount| absolute.starts_with(&format!("{}/", mount.trim_end_matches('/'))));
    let name = absolute.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
    let is_for_crds =
        matches!(name.split('.').next(), Some("crd" | "crds" | "all-crds")) || absolute.ends_with("/crd/bases/");
    if is_mounted || !is_for_crds || path.contains("://") || path.contains(Word::UNKNOWN) {
        return Vec::new();
    }
    let own_chart = chart_folder(&container.workload.object);
    let crds = container.release.objects.iter().filter(|object| object.id.kind == "CustomResourceDefinition");
    let outline = |crd: &Arc<Object>| {
        document(
            json!({"apiVersion": crd.body()["apiVersion"], "kind": crd.id.kind, "metadata": {"name": crd.id.name}}),
        )
    };
    crds.filter(|crd| chart_folder(crd) == own_chart).map(outline).collect()
}

/// The folder of the chart or subchart that has the object. It is empty for plain manifests.
fn chart_folder(object: &Object) -> String {
    let file = format!("/{}", object.location().file);
    let end = file.rfind("/templates/").or_else(|| file.rfind("/crds/"));
    file[..end.unwrap_or_default()].to_owned()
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
