//! Works through a command's requests for each of its targets.

use std::cell::LazyCell;
use std::sync::Arc;

use super::facts::{Command, FACTS, KubectlRequest, Line};
use super::target::{self, Target};
use super::types;
use crate::manifest::{Event, Json, Known, Object};
use crate::needs::requests::Requests;
use crate::needs::write_checks::Write;
use crate::needs::{Container, Matching, Need, Refusal, Word, granting, http};
use crate::rbac::{Account, Permission, Policy};

pub fn add_all(line: &Line, command: &Command, targets: &[Target], requests: &mut Requests) {
    let container = requests.container;
    let written = targets.iter().filter_map(|target| target.manifest.as_ref());
    let policy = LazyCell::new(|| Policy::new(container.release.all_objects().chain(written)));
    for target in targets {
        let may_get = || {
            policy.grants(&Account::of(container.workload)).iter().any(|grant| grant.allows(&target.permission("get")))
        };
        let holds = |condition: &String| condition.split('|').any(|one| holds(one, line, target, container, &may_get));
        let is_sent = |request: &&KubectlRequest| {
            let only_reads =
                matches!(request.verb.as_str(), "read" | "get" | "list") && request.refusal() == Refusal::Fails;
            (only_reads || !line.is_client_dry_run()) && request.when.iter().all(holds)
        };
        for request in command.requests.iter().filter(is_sent) {
            let subjects = match request.of.as_ref().map(|flag| line.flags.value(flag)) {
                Some(Some(reference)) => target::of_reference(reference, target.namespace.as_deref(), requests),
                Some(None) => Vec::new(),
                None => vec![target.clone()],
            };
            for subject in subjects {
                let Some(need) = need(line, command, request, &subject, requests) else { continue };
                let writes = matches!(request.verb.as_str(), "create" | "patch" | "update")
                    && request.refusal() == Refusal::Fails;
                let object = subject.manifest.as_ref().or_else(|| container.release.get(&subject.id()?));
                if let Some(object) = object.filter(|object| writes && Policy::is_rbac(object)) {
                    add_granting(object, &policy, need.permission.name.is_some(), requests);
                }
                if let Some(object) = subject.manifest.as_deref().filter(|_| writes && !requests.is_secret) {
                    add_write_checks(object, requests);
                }
                add_namespace_check(&need, requests);
                requests.add(need);
            }
        }
    }
    if line.flags.has("--prune") {
        add_pruning(line, targets, requests);
    }
}

fn holds(condition: &str, line: &Line, target: &Target, container: &Container, may_get: &dyn Fn() -> bool) -> bool {
    if let Some(opposite) = condition.strip_prefix('!') {
        return !holds(opposite, line, target, container, may_get);
    }
    let in_release = || target.id().and_then(|id| container.release.get(&id));
    match (condition, condition.split_once('=')) {
        (_, Some(("type", plural))) => target.resource.plural == plural,
        (_, Some((flag, value))) => line.flags.value(flag) == Some(value),
        ("named", _) => target.name.is_some(),
        ("exists", _) => in_release().is_some(),
        ("reruns", _) => container.workload.object.hook.as_ref().is_none_or(|hook| {
            hook.events.iter().any(|event| {
                matches!(event, Event::PreUpgrade | Event::PostUpgrade | Event::PreRollback | Event::PostRollback)
            })
        }),
        ("lingers", _) => {
            let has_finalizer =
                in_release().is_some_and(|object| !object.body().items("/metadata/finalizers").is_empty());
            let is_held = has_finalizer || line.flags.value("--cascade") == Some("foreground");
            (is_held || FACTS.lingering.contains(&target.resource.plural)) && may_get()
        }
        (flag, _) => line.flags.has(flag),
    }
}

fn need(
    line: &Line,
    command: &Command,
    request: &KubectlRequest,
    target: &Target,
    requests: &Requests,
) -> Option<Need> {
    let written = request.resource.as_deref().unwrap_or_default();
    let (other, subresource) =
        written.split_once('/').map_or((written, line.flags.value("--subresource")), |(a, b)| (a, Some(b)));
    let resource = if other.is_empty() {
        target.resource.clone()
    } else {
        types::resolve(other, requests.container.release).pop()?
    };
    let is_on_target = resource.plural == target.resource.plural;
    let name = target.name.as_deref().filter(|_| is_on_target);
    let verb = match request.verb.as_str() {
        "read" if name.is_some() => "get",
        "read" => "list",
        verb => verb,
    };
    let (name, matching) = match verb {
        "list" | "watch" => {
            let selected = line.flags.value("--field-selector").and_then(http::selected_name);
            (name.or(selected.filter(|_| is_on_target)), Matching::Request)
        }
        "create" if subresource.is_none() && !request.pinned => (None, Matching::Request),
        // Which objects a selector finds is the cluster's business, so it leaves no gap.
        _ => (name, if name.is_some() { Matching::Request } else { Matching::SomeName }),
    };
    let namespace = request.namespace.as_deref().or(target.namespace.as_deref().filter(|_| target.resource.namespaced));
    let path = subresource.map_or(resource.plural.clone(), |subresource| format!("{}/{subresource}", resource.plural));
    let permission = Permission::new(verb, &resource.group, &path).within(namespace.filter(|name| !name.is_empty()));
    let may_list = request.verb == "read" && target.may_be_unnamed && line.name == "get";
    let is_shown = !requests.is_secret && namespace.is_none_or(|name| !name.contains(Word::UNKNOWN));
    Some(Need {
        refusal: request.refusal(),
        matching,
        alternatives: Vec::from_iter((may_list && is_shown).then(|| vec![permission.with_verb("list")])),
        object: target.id().filter(|_| is_on_target),
        guessed: resource.known == Known::Guessed,
        ..requests.need(permission.named(name), request.purpose.as_ref().unwrap_or(&command.purpose))
    })
}

/// After a 404, kubectl looks whether it is the namespace that is absent.
fn add_namespace_check(read: &Need, requests: &mut Requests) {
    let may_be_absent = read.object.as_ref().is_some_and(|id| requests.container.release.get(id).is_none());
    let is_read = read.permission.verb == "get" && read.refusal == Refusal::Fails;
    if let Some(namespace) = read.permission.namespace.as_deref().filter(|_| is_read && may_be_absent) {
        let permission = Permission::new("get", "", "namespaces").named(Some(namespace));
        requests.add(Need { refusal: Refusal::Tolerated, ..requests.need(permission, "to explain a missing object") });
    }
}

fn add_granting(object: &Arc<Object>, policy: &Policy, named: bool, requests: &mut Requests) {
    if requests.is_secret || (policy.role(&object.id).is_none() && policy.binding(&object.id).is_none()) {
        return requests.unknown("role");
    }
    for mut need in granting::needs_to_write(object, policy, &requests.asker, named) {
        // Holding the role's rules would do too, and an earlier command may have made that role.
        if need.permission.verb == "bind" && need.matching == Matching::Request && need.alternatives.is_empty() {
            need.refusal = Refusal::Tolerated;
            requests.gap(format!("`{}` binds a role that the release does not hold", requests.asker));
        }
        for instead in need.alternatives.iter_mut().flatten() {
            instead.name = instead.name.take().filter(|name| !name.contains(Word::UNKNOWN));
        }
        requests.add(Need { location: requests.call.location.clone(), ..need });
    }
}

fn add_write_checks(object: &Object, requests: &mut Requests) {
    let release = requests.container.release;
    let previous = release.get(&object.id).map(Arc::as_ref);
    for need in (Write { object, previous, release, asker: &requests.asker }).needs() {
        requests.add(Need { location: requests.call.location.clone(), ..need });
    }
}

fn add_pruning(line: &Line, targets: &[Target], requests: &mut Requests) {
    // An item is GROUP/VERSION/KIND.
    let listed = line.flags.values("--prune-allowlist").chain(line.flags.values("--prune-whitelist"));
    let as_type = |item: &str| item.rsplit('/').collect::<Vec<_>>().join(".").trim_end_matches(".core").to_owned();
    let listed: Vec<String> = listed.map(as_type).collect();
    // Without an allowlist most types never have anything to prune.
    let (types, on_delete) =
        if listed.is_empty() { (&FACTS.pruned, Refusal::Tolerated) } else { (&listed, Refusal::Fails) };
    let namespaces: std::collections::BTreeSet<_> = targets.iter().map(|target| target.namespace.as_deref()).collect();
    for (namespace, typed) in itertools::iproduct!(namespaces, types) {
        for target in target::of_type(typed, None, namespace, requests) {
            let need = |verb| requests.need(target.permission(verb), "for --prune");
            let (list, delete) =
                (need("list"), Need { refusal: on_delete, matching: Matching::SomeName, ..need("delete") });
            requests.add(list);
            requests.add(delete);
        }
    }
}
