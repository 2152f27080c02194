//! The controls of the Baseline and Restricted levels, each with the policy version that brought it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::{Itertools, iproduct};
use serde::Deserialize;
use serde_json::Value;

use super::{Level, Standard};
use crate::admission::pod::{Fault, Part, Pod, is_among};
use crate::manifest::{Json, pointer_token, yaml};

/// From this policy version, `os.name: windows` waives the controls on Linux-only fields.
pub const WINDOWS_WAIVER: u32 = 25;
/// From this one, `hostUsers: false` waives the controls on the user, and Baseline's on `procMount`.
pub const USER_NAMESPACE_WAIVER: u32 = 35;
/// From this one, seccomp is read from fields and no longer from annotations.
const SECCOMP_FIELDS: u32 = 19;

const ADDED: &str = "/securityContext/capabilities/add";
const CONFINED: [&str; 2] = ["RuntimeDefault", "Localhost"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Allowed {
    baseline_capabilities: ByVersion,
    restricted_capabilities: ByVersion,
    restricted_volumes: ByVersion,
    se_linux_types: ByVersion,
    sysctls: ByVersion,
}

#[derive(Deserialize)]
struct ByVersion(BTreeMap<u32, Vec<String>>);

impl ByVersion {
    fn has(&self, value: &Value, standard: Standard) -> bool {
        self.0.iter().any(|(since, names)| standard.is_at_least(*since) && is_among(value, names))
    }
}

static ALLOWED: LazyLock<Allowed> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/admission/pod-security.yaml")).expect("the lists are valid")
});

/// Whether a sysctl is in Kubernetes' safe set as of a minor version.
pub fn is_safe_sysctl(name: &Value, minor: u32) -> bool {
    ALLOWED.sysctls.has(name, Standard { level: Level::Baseline, minor: Some(minor) })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Waiver {
    None,
    Windows,
    UserNamespace,
}

#[derive(Debug)]
pub struct Control {
    pub level: Level,
    since: u32,
    waiver: Waiver,
    /// The lines of a container's `securityContext` that meet it, where it asks for a field to be set.
    pub setting: &'static str,
    check: fn(&Pod, Standard) -> Vec<Fault>,
}

impl Control {
    const fn baseline(since: u32, check: fn(&Pod, Standard) -> Vec<Fault>) -> Self {
        Self { level: Level::Baseline, since, waiver: Waiver::None, setting: "", check }
    }

    const fn restricted(
        since: u32,
        waiver: Waiver,
        setting: &'static str,
        check: fn(&Pod, Standard) -> Vec<Fault>,
    ) -> Self {
        Self { level: Level::Restricted, since, waiver, setting, check }
    }

    pub fn is_linux_only(&self) -> bool {
        self.waiver == Waiver::Windows
    }

    pub fn is_about_the_user(&self) -> bool {
        self.waiver == Waiver::UserNamespace
    }

    fn applies(&self, pod: &Pod, standard: Standard) -> bool {
        let is_waived = match self.waiver {
            Waiver::None => false,
            Waiver::Windows => pod.os() == Some("windows") && standard.is_at_least(WINDOWS_WAIVER),
            Waiver::UserNamespace => pod.has_user_namespace() && standard.is_at_least(USER_NAMESPACE_WAIVER),
        };
        standard.level >= self.level && standard.is_at_least(self.since) && !is_waived
    }
}

static CONTROLS: [Control; 18] = [
    Control::baseline(0, |pod, _| in_parts(pod, |p| p.if_is("/securityContext/windowsOptions/hostProcess", true))),
    Control::baseline(0, |pod, _| pod.host_namespaces()),
    Control::baseline(0, |pod, _| in_containers(pod, |c| c.if_is("/securityContext/privileged", true))),
    Control::baseline(0, |pod, standard| added_capabilities(pod, &ALLOWED.baseline_capabilities, standard)),
    Control::baseline(0, |pod, _| volumes(pod, |kind| kind == "hostPath")),
    Control::baseline(0, |pod, _| pod.host_ports()),
    Control::baseline(34, probe_hosts),
    Control::baseline(0, app_armor),
    Control::baseline(0, se_linux),
    Control::baseline(0, proc_mount),
    Control::baseline(0, unconfined_seccomp),
    Control::baseline(0, |pod, standard| {
        pod.spec().if_any("/securityContext/sysctls", "/name", |name| !ALLOWED.sysctls.has(name, standard))
    }),
    Control::restricted(0, Waiver::None, "", |pod, standard| {
        volumes(pod, |kind| !ALLOWED.restricted_volumes.has(&kind.into(), standard))
    }),
    Control::restricted(23, Waiver::UserNamespace, "", |pod, _| {
        in_parts(pod, |part| part.if_is("/securityContext/runAsUser", 0))
    }),
    Control::restricted(0, Waiver::UserNamespace, "runAsNonRoot: true", non_root),
    Control::restricted(8, Waiver::Windows, "allowPrivilegeEscalation: false", escalation),
    Control::restricted(22, Waiver::Windows, "capabilities:\n  drop: [ALL]", dropped_capabilities),
    Control::restricted(SECCOMP_FIELDS, Waiver::Windows, "seccompProfile:\n  type: RuntimeDefault", |pod, _| {
        unset(pod, "/securityContext/seccompProfile", "no `seccompProfile`")
    }),
];

/// Each control that the pod breaks, Baseline's first, with the fields that break it.
pub fn violations(pod: &Pod, standard: Standard) -> Vec<(&'static Control, Vec<Fault>)> {
    let applying = CONTROLS.iter().filter(|control| control.applies(pod, standard));
    applying.map(|control| (control, (control.check)(pod, standard))).filter(|(_, faults)| !faults.is_empty()).collect()
}

fn in_parts<F: IntoIterator<Item = Fault>>(pod: &Pod, check: impl Fn(Part) -> F) -> Vec<Fault> {
    pod.parts().flat_map(check).collect()
}

fn in_containers<F: IntoIterator<Item = Fault>>(pod: &Pod, check: impl Fn(Part) -> F) -> Vec<Fault> {
    pod.containers().flat_map(check).collect()
}

/// The containers that neither set a field nor inherit it.
fn unset(pod: &Pod, field: &str, what: &str) -> Vec<Fault> {
    in_containers(pod, |c| c.get(field).or(pod.spec().get(field)).is_none().then(|| c.fault(field, what)))
}

fn annotations(pod: &Pod, is_bad: impl Fn(&str, &str) -> bool) -> Vec<Fault> {
    let all = pod.metadata().entries("/annotations").map(|(key, value)| (key, value.as_str().unwrap_or_default()));
    let fault = |(key, value): (&String, &str)| Fault {
        pointer: format!("/metadata/annotations/{}", pointer_token(key)),
        container: None,
        what: format!("the annotation `{key}: {value}`"),
    };
    all.filter(|(key, value)| is_bad(key, value)).map(fault).collect()
}

fn added_capabilities(pod: &Pod, allowed: &ByVersion, standard: Standard) -> Vec<Fault> {
    in_containers(pod, |container| container.if_any(ADDED, "", |name| !allowed.has(name, standard)))
}

fn volumes(pod: &Pod, is_bad: impl Fn(&str) -> bool) -> Vec<Fault> {
    let bad = pod.volumes().filter(|(_, kind)| is_bad(kind));
    bad.map(|(field, kind)| pod.spec().fault(&field, format!("a volume of type `{kind}`"))).collect()
}

fn probe_hosts(pod: &Pod, _: Standard) -> Vec<Fault> {
    let handlers = ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle/postStart", "lifecycle/preStop"];
    let fields = iproduct!(handlers, ["httpGet", "tcpSocket"]).map(|(handler, kind)| format!("/{handler}/{kind}/host"));
    fields.flat_map(|field| in_containers(pod, |container| container.if_set(&field, |host| host != ""))).collect()
}

fn app_armor(pod: &Pod, _: Standard) -> Vec<Fault> {
    let is_confined = |value: &str| matches!(value, "" | "runtime/default") || value.starts_with("localhost/");
    let annotated = annotations(pod, |key, value| {
        key.starts_with("container.apparmor.security.beta.kubernetes.io/") && !is_confined(value)
    });
    let field = |part: Part| part.if_set("/securityContext/appArmorProfile/type", |kind| !is_among(kind, &CONFINED));
    [in_parts(pod, field), annotated].concat()
}

fn se_linux(pod: &Pod, standard: Standard) -> Vec<Fault> {
    in_parts(pod, |part| {
        [
            part.if_set("/securityContext/seLinuxOptions/type", |kind| !ALLOWED.se_linux_types.has(kind, standard)),
            part.if_set("/securityContext/seLinuxOptions/user", |user| user != ""),
            part.if_set("/securityContext/seLinuxOptions/role", |role| role != ""),
        ]
        .into_iter()
        .flatten()
    })
}

fn proc_mount(pod: &Pod, standard: Standard) -> Vec<Fault> {
    let is_waived =
        standard.level == Level::Baseline && pod.has_user_namespace() && standard.is_at_least(USER_NAMESPACE_WAIVER);
    in_containers(pod, |c| c.if_set("/securityContext/procMount", |mount| mount != "Default" && !is_waived))
}

fn unconfined_seccomp(pod: &Pod, standard: Standard) -> Vec<Fault> {
    if standard.is_at_least(SECCOMP_FIELDS) {
        return in_parts(pod, |p| p.if_set("/securityContext/seccompProfile/type", |kind| !is_among(kind, &CONFINED)));
    }
    annotations(pod, |key, value| {
        let container = key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/");
        let is_read =
            key == "seccomp.security.alpha.kubernetes.io/pod" || pod.containers().any(|c| c.container == container);
        is_read && !matches!(value, "runtime/default" | "docker/default") && !value.starts_with("localhost/")
    })
}

fn non_root(pod: &Pod, _: Standard) -> Vec<Fault> {
    const FIELD: &str = "/securityContext/runAsNonRoot";
    [in_parts(pod, |part| part.if_is(FIELD, false)), unset(pod, FIELD, "no `runAsNonRoot: true`")].concat()
}

fn escalation(pod: &Pod, _: Standard) -> Vec<Fault> {
    const FIELD: &str = "/securityContext/allowPrivilegeEscalation";
    in_containers(pod, |container| match container.get(FIELD) {
        Some(_) => container.if_set(FIELD, |allowed| allowed != false),
        None => Some(container.fault(FIELD, "no `allowPrivilegeEscalation: false`")),
    })
}

fn dropped_capabilities(pod: &Pod, standard: Standard) -> Vec<Fault> {
    const FIELD: &str = "/securityContext/capabilities/drop";
    let kept = in_containers(pod, |container| {
        (!container.body.texts(FIELD).contains("ALL")).then(|| container.fault(FIELD, "no `capabilities.drop: [ALL]`"))
    });
    [kept, added_capabilities(pod, &ALLOWED.restricted_capabilities, standard)].concat()
}
