//! The API server's validation of `os` and `windowsOptions`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::{FACTS, HOST_PROCESS, USER_NAME, gmsa};
use crate::admission::pod::{Fault, Part, Pod};
use crate::manifest::Json;
use crate::text;

/// What the API server rejects.
pub fn rejected(pod: &Pod) -> Vec<Fault> {
    const OPTIONS: &str = "/securityContext/windowsOptions";
    let by_os = match pod.os() {
        Some("windows") => {
            linux_only_fields(pod).into_iter().map(|fault| fault.noting(", which is Linux-only")).collect()
        }
        Some("linux") => {
            let options = pod.parts().filter_map(|part| part.if_set(OPTIONS, |_| true));
            options.map(|fault| fault.noting(" beside `os.name: linux`")).collect()
        }
        _ => Vec::from_iter(
            pod.spec().if_set("/os/name", |_| true).map(|f| f.noting(", which is not `linux` or `windows`")),
        ),
    };
    if pod.parts().all(|part| part.get(OPTIONS).is_none()) {
        return by_os;
    }
    [by_os, host_process(pod), pod.parts().flat_map(|part| malformed_names(&part)).collect()].concat()
}

fn linux_only_fields(pod: &Pod) -> Vec<Fault> {
    let (spec, fields) = (pod.spec(), &FACTS.linux_only);
    let set = |part: &Part, under: &str, names: &[String]| {
        names.iter().filter_map(|name| part.if_set(&format!("{under}/{name}"), |_| true)).collect_vec()
    };
    let unless_zero = [
        spec.if_is("/hostPID", true),
        spec.if_is("/hostIPC", true),
        spec.if_set("/securityContext/sysctls", |list| list.get(0).is_some()),
    ];
    let containers = pod.containers().flat_map(|c| set(&c, "/securityContext", &fields.container_security_context));
    let own = [set(&spec, "", &fields.spec), set(&spec, "/securityContext", &fields.pod_security_context)].concat();
    own.into_iter().chain(unless_zero.into_iter().flatten()).chain(containers).collect()
}

fn host_process(pod: &Pod) -> Vec<Fault> {
    let spec = pod.spec();
    let of_pod = spec.body.flag(HOST_PROCESS);
    let differing = pod.containers().filter_map(|c| c.if_set(HOST_PROCESS, |own| of_pod.is_some_and(|pod| own != pod)));
    let mut faults = differing.map(|fault| fault.noting(", which differs from the pod's")).collect_vec();
    let (hosted, ordinary): (Vec<_>, Vec<_>) =
        pod.containers().partition(|c| c.body.flag(HOST_PROCESS).or(of_pod) == Some(true));
    if !hosted.is_empty() && faults.is_empty() {
        faults.extend(
            ordinary.iter().map(|c| c.fault(HOST_PROCESS, "a container that is not HostProcess beside one that is")),
        );
    }
    if !hosted.is_empty() && spec.body["hostNetwork"] != true {
        faults.push(spec.fault("/hostNetwork", "HostProcess without `hostNetwork: true`"));
    }
    faults
}

fn malformed_names(part: &Part) -> Vec<Fault> {
    static SUBDOMAIN: LazyLock<Regex> =
        LazyLock::new(|| text::pattern(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"));
    let is_object_name = |name: &Value| name.as_str().is_some_and(|name| name.len() <= 253 && SUBDOMAIN.is_match(name));
    let malformed = [
        part.if_set(USER_NAME, |name| !name.as_str().is_some_and(is_user_name)),
        part.if_set(gmsa::NAME, |name| !is_object_name(name)),
        part.if_is(gmsa::INLINE, ""),
    ];
    malformed.into_iter().flatten().map(|fault| fault.noting(", which is malformed")).collect()
}

/// `USER` or `DOMAIN\USER`, where the domain is a NetBIOS or a DNS name.
fn is_user_name(name: &str) -> bool {
    static DOMAIN: LazyLock<Regex> = LazyLock::new(|| {
        let label = "[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?";
        text::pattern(&format!(r#"^([^\\/:*?"<>|.][^\\/:*?"<>|]{{0,14}}|{label}(\.{label})*)$"#))
    });
    let (domain, user) = name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
    !name.contains(|c: char| c.is_ascii_control())
        && domain.is_none_or(|domain| domain.len() < 256 && DOMAIN.is_match(domain))
        && user.len() <= 104
        && user.contains(|c| c != '.' && c != ' ')
        && !user.contains(|c| r#""/\:;|=,+*?<>@[]"#.contains(c))
}

/// What the API server accepts and the kubelet then refuses to start.
pub fn administrator_as_non_root(pod: &Pod) -> Vec<Fault> {
    const NON_ROOT: &str = "/securityContext/runAsNonRoot";
    let is_administrator =
        |name: &Value| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case("ContainerAdministrator"));
    let pairs = pod.deciding(USER_NAME).zip(pod.deciding(NON_ROOT));
    let non_root = pairs.filter(|(_, part)| part.body.flag(NON_ROOT) == Some(true));
    non_root.filter_map(|(part, _)| part.if_set(USER_NAME, is_administrator)).collect()
}
