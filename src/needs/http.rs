//! What `curl` and `wget` ask of the API server.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use super::call::OWN_TOKEN;
use super::flags::{Flags, Grammar};
use super::requests::Requests;
use super::{Call, Container, Derived, Need, Refusal, Word};
use crate::manifest::{ObjectRef, yaml};
use crate::rbac::Permission;

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../data/http-clients.yaml")).expect("valid data/http-clients.yaml")
});

#[derive(Deserialize)]
struct Facts {
    clients: BTreeMap<String, Client>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Client {
    method_flag: String,
    methods: Vec<(String, String)>,
    fail_flags: Option<Vec<String>>,
    flags: Grammar,
}

pub fn needs(call: &Call, container: &Container) -> Derived {
    let Some((program, client)) = call.program.as_ref().and_then(|name| FACTS.clients.get_key_value(name)) else {
        return Derived::default();
    };
    let flags = client.flags.parse(&call.args, &[]);
    let mut requests = Requests::new(call, container, program.clone());
    let implied = client.methods.iter().find(|(flag, _)| flags.values(flag).next().is_some());
    let method = flags.value(&client.method_flag).or(implied.map(|(_, method)| method.as_str())).unwrap_or("GET");
    let notices = client.fail_flags.as_ref().is_none_or(|names| names.iter().any(|name| flags.has(name)));
    let sends_own_token = call.args.iter().any(|arg| arg.raw().contains(OWN_TOKEN));
    let urls = flags.operands.iter().map(String::as_str).chain(flags.values("--url")).collect_vec();
    // Beside a URL that is known, an unknown word is more likely a flag.
    let names_host = urls.iter().any(|url| is_api_server(url) || !split_url(url).0.contains(Word::UNKNOWN));
    for url in &urls {
        let (host, path) = split_url(url);
        if !is_api_server(url) {
            let could_be_api =
                sends_own_token || (may_authenticate(&flags) && (path.is_empty() || path.starts_with("/api")));
            if host.contains(Word::UNKNOWN) && could_be_api && !names_host {
                requests.unknown("URL");
            }
        } else if !sends_own_token {
            // With no credentials the request is anonymous, and the account's grants play no part.
            if may_authenticate(&flags) {
                requests.gap(format!("`{program}` may call the API server as someone else than this account"));
            }
        } else if flags.has_unknown || urls.contains(&Word::unknown().raw()) {
            requests.unknown("method");
        } else if path.is_empty() && host.ends_with(Word::UNKNOWN) {
            requests.unknown("resource");
        } else {
            let refusal = if notices { Refusal::Fails } else { Refusal::Silent };
            let applies = flags.values("--header").any(|header| header.contains("apply-patch"));
            send(&mut requests, method, path, refusal, applies);
        }
    }
    requests.finish()
}

fn may_authenticate(flags: &Flags) -> bool {
    let is_credential =
        |header: &str| header.starts_with(['@', Word::UNKNOWN]) || header.to_lowercase().starts_with("authorization");
    let other_ways = ["--oauth2-bearer", "--config", "--cert", "--certificate"];
    let has_unknown_words =
        flags.has_unknown || (flags.operands.len() > 1 && flags.operands.contains(&Word::UNKNOWN.into()));
    flags.values("--header").any(is_credential) || other_ways.iter().any(|flag| flags.has(flag)) || has_unknown_words
}

/// The host with its port, and the path with its query.
fn split_url(url: &str) -> (&str, &str) {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.split_at(rest.find('/').unwrap_or(rest.len()))
}

/// Whether a URL names the API server of the pod's own cluster.
pub fn is_api_server(url: &str) -> bool {
    let host = split_url(url).0.split([':', Word::UNKNOWN]).next().unwrap_or_default().trim_matches(['[', ']', '.']);
    matches!(host, "kubernetes" | "kubernetes.default" | "kubernetes.default.svc" | "openshift.default.svc")
        || host.starts_with("kubernetes.default.svc.")
}

/// Adds the needs of one HTTP request. `applies` is for a server-side apply.
pub fn send(requests: &mut Requests, method: &str, path: &str, refusal: Refusal, applies: bool) {
    let method = method.to_lowercase();
    if !["get", "head", "post", "put", "patch", "delete"].contains(&method.as_str()) {
        return requests.unknown("method");
    }
    let permission = permission(&method, path);
    let release = requests.container.release;
    let resource =
        release.catalog.of_plural(&permission.api_group, permission.resource.split('/').next().unwrap_or_default());
    if requests.is_secret && resource.is_none_or(|resource| resource.plural != permission.resource) {
        return requests.unknown("resource");
    }
    let object = resource.zip(permission.name.clone()).map(|(resource, name)| ObjectRef {
        kind: resource.kind.clone(),
        namespace: permission.namespace.clone(),
        name,
    });
    let exists = object.as_ref().is_some_and(|id| release.get(id).is_some());
    let purpose = format!("for its {} request", method.to_uppercase());
    let need = Need { refusal, object, ..requests.need(permission, &purpose) };
    // Both create an object that is absent, and are then authorized as `create` too.
    let may_create = (method == "put" && need.permission.resource == "leases") || (method == "patch" && applies);
    if may_create && !need.permission.resource.contains('/') {
        let refusal = if applies && !exists { refusal } else { Refusal::Tolerated };
        requests.add(Need { permission: need.permission.with_verb("create"), refusal, ..need.clone() });
    }
    requests.add(need);
}

/// The permission that the API server checks for a request.
pub(super) fn permission(method: &str, path_and_query: &str) -> Permission {
    let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
    let segments = path.split('/').filter(|segment| !segment.is_empty()).collect_vec();
    let (group, rest) = match segments.as_slice() {
        ["api", _, rest @ ..] if !rest.is_empty() => ("", rest),
        ["apis", group, _, rest @ ..] if !rest.is_empty() => (*group, rest),
        _ => return Permission::url(method, if path.is_empty() { "/" } else { path }),
    };
    let (watches, rest) = rest.strip_prefix(&["watch"]).map_or((false, rest), |rest| (true, rest));
    let (namespace, rest) = match rest {
        ["namespaces", namespace, rest @ ..] if !matches!(rest, [] | ["status" | "finalize"]) => {
            (Some(*namespace), rest)
        }
        _ => (None, rest),
    };
    let resource = rest.first().into_iter().chain(rest.get(2)).join("/");
    let parameter = |key: &str| query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    let watches_all = parameter("watch").is_some_and(|value| !matches!(value, "0" | "false"));
    let selector = parameter("fieldSelector").map(|selector| selector.replace("%3D", "=").replace("%3d", "="));
    let selected = selector.as_deref().and_then(selected_name);
    let (verb, name) = match (method, rest.get(1).copied()) {
        (_, name) if watches => ("watch", name),
        ("get" | "head", None) => (if watches_all { "watch" } else { "list" }, selected),
        ("delete", None) => ("deletecollection", None),
        ("head", name) => ("get", name),
        ("post", name) => ("create", name),
        ("put", name) => ("update", name),
        other => other,
    };
    Permission::new(verb, group, &resource).within(namespace).named(name)
}

/// The one name that a field selector picks, to which a rule may then be pinned.
pub fn selected_name(selector: &str) -> Option<&str> {
    selector.split(',').find_map(|term| Some(term.strip_prefix("metadata.name=")?.trim_start_matches('=')))
}

#[cfg(test)]
mod tests {
    use crate::needs::kubectl::tests::check;

    const CURL: &str = "A=https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT; \
        T=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token); c() { curl -sfH \"Authorization: Bearer $T\" \"$@\"; };";

    #[test]
    fn maps_requests_to_verbs() {
        let cases = [
            ("c $A/api/v1/namespaces/a/pods/p/log?watch=1", "get pods/log \"p\" in a"),
            ("c \"$A/apis/apps/v1/deployments?watch=true\"", "watch deployments.apps"),
            ("c $A/api/v1/pods?fieldSelector=metadata.name%3Dp", "list pods \"p\""),
            ("c $A/api/v1/namespaces/a", "get namespaces \"a\""),
            ("c -d @f $A/api/v1/namespaces/a/pods", "create pods in a"),
            ("c -XDELETE $A/api/v1/namespaces/a/pods", "deletecollection pods in a"),
            ("c -X PUT -d x $A/api/v1/namespaces/a/finalize", "update namespaces/finalize \"a\""),
            ("c $A/metrics?x", "get /metrics"),
            (
                "wget -qO- --header=\"Authorization: Bearer $T\" https://kubernetes.default.svc.cluster.local/api/v1/nodes",
                "list nodes",
            ),
            ("curl -H \"Authorization: Bearer $T\" $A/api/v1/nodes", "list nodes (Silent)"),
        ];
        check(&cases.map(|(line, wanted)| (format!("{CURL} {line}"), wanted)));
    }

    #[test]
    fn guesses_nothing() {
        let cases = [
            ("c https://kubernetes.default.example/api/v1/pods; curl $A/version; curl $(date)", ""),
            ("c $(date)", "GAP the URL of `curl` is only known at run time"),
            ("c $A$(date)", "GAP the resource of `curl` is only known at run time"),
            ("c $A/api/v1/namespaces/$(date)/pods", "GAP the namespace of `curl` is only known at run time"),
            (
                "c $A/api/v1/nodes/$(date)",
                "get nodes (some name); GAP the object name of `curl` is only known at run time",
            ),
            ("T=$(date); c $A/api/v1/pods", "GAP `curl` may call the API server as someone else than this account"),
        ];
        check(&cases.map(|(line, wanted)| (format!("{CURL} {line}"), wanted)));
    }
}
