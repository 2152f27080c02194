//! Whether a pod fits an SCC. Admission fills in what is unset, so only explicit values can conflict.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::Value;

use super::{Constraint, FACTS};
use crate::admission::cluster::namespace_metadata;
use crate::admission::pod::{Fault, Part, Pod};
use crate::admission::pod_security::is_safe_sysctl;
use crate::manifest::{Json, Release};
use crate::rbac::Account;

/// Where the blocks start that OpenShift hands out to namespaces.
const FIRST_ALLOCATED_ID: i64 = 1_000_000_000;

type Ranges = Vec<RangeInclusive<i64>>;

/// The IDs that a strategy accepts.
struct Ids {
    ranges: Ranges,
    /// As it continues "outside ...".
    label: String,
}

impl Ids {
    fn exactly(ranges: Ranges) -> Self {
        let label = ranges.iter().map(|range| [range.start(), range.end()].iter().dedup().join("-")).join(", ");
        Self { ranges, label }
    }

    /// Where the namespace is not in the input, any ID that could be its own gets the benefit of the doubt.
    fn allocated(ranges: Option<Ranges>) -> Self {
        let unknown =
            || Self { ranges: vec![FIRST_ALLOCATED_ID..=i64::MAX], label: "the namespace's range".to_owned() };
        ranges.map_or_else(unknown, Self::exactly)
    }

    fn lacks(&self, id: &Value) -> bool {
        id.as_i64().is_some_and(|id| !self.ranges.iter().any(|range| range.contains(&id)))
    }

    fn note(&self, fault: Fault) -> Fault {
        fault.noting(&format!(", outside {}", self.label))
    }
}

/// A pod in its namespace.
pub struct Applicant<'a> {
    pod: &'a Pod<'a>,
    annotations: Value,
    gets_token: bool,
}

impl<'a> Applicant<'a> {
    const CONTROLS: [fn(&Self, &Constraint) -> Vec<Fault>; 7] =
        [Self::host_access, Self::volumes, Self::users, Self::groups, Self::containers, Self::profiles, Self::sysctls];

    pub fn new(release: &Release, pod: &'a Pod<'a>) -> Self {
        const MOUNTS: &str = "/automountServiceAccountToken";
        let by_account = || release.get(&Account::of(pod.workload).object_ref())?.body().flag(MOUNTS);
        Self {
            pod,
            annotations: namespace_metadata(release, pod.workload.namespace(), "annotations").unwrap_or_default(),
            gets_token: pod.spec().body.flag(MOUNTS).or_else(by_account).unwrap_or(true),
        }
    }

    pub fn fits(&self, scc: &Constraint) -> bool {
        Self::CONTROLS.iter().all(|control| control(self, scc).is_empty())
    }

    pub fn faults(&self, scc: &Constraint) -> Vec<Fault> {
        Self::CONTROLS.iter().flat_map(|control| control(self, scc)).collect()
    }

    /// The lowest UID that the SCC gives a container that states none, if it gives one.
    pub fn assigned_user(&self, scc: &Constraint) -> Option<i64> {
        self.user_ids(scc)?.ranges.first().map(|range| *range.start())
    }

    /// An annotation of blocks, each written `start/size` or `first-last`.
    fn blocks(&self, name: &str) -> Option<Ranges> {
        let block = |text: &str| {
            let (start, rest) = text.trim().split_once(['/', '-'])?;
            let (start, rest): (i64, i64) = (start.parse().ok()?, rest.parse().ok()?);
            Some(start..=if text.contains('/') { start.saturating_add(rest).saturating_sub(1) } else { rest })
        };
        self.annotations[format!("openshift.io/sa.scc.{name}")].as_str()?.split(',').map(block).collect()
    }

    fn host_access(&self, scc: &Constraint) -> Vec<Fault> {
        let spec = self.pod.spec();
        let namespaces = ["Network", "PID", "IPC"].into_iter().filter(|name| !scc.is_on(&format!("allowHost{name}")));
        let mut faults = namespaces.filter_map(|name| spec.if_is(&format!("/host{name}"), true)).collect_vec();
        if !scc.is_on("allowHostPorts") {
            faults.extend(self.pod.host_ports());
        }
        if scc.requires_user_namespace() && !self.pod.has_user_namespace() {
            faults.push(spec.fault("/hostUsers", "no `hostUsers: false`"));
        }
        faults
    }

    fn volumes(&self, scc: &Constraint) -> Vec<Fault> {
        let spec = self.pod.spec();
        // An SCC that allows Secrets allows the projection of a token.
        let is_token = |field: &str| {
            let mut sources = spec.body.items(&format!("{field}/sources")).iter();
            let is_token_part = |source: &Value| {
                source.get("serviceAccountToken").is_some()
                    || source["configMap"]["name"] == "kube-root-ca.crt"
                    || source["downwardAPI"]["items"][0]["fieldRef"]["fieldPath"] == "metadata.namespace"
            };
            scc.allows_volume("secret") && sources.all(is_token_part)
        };
        let drivers = scc.body.items("/allowedFlexVolumes");
        let is_allowed = |field: &str, kind: &str| match kind {
            "projected" => scc.allows_volume(kind) || is_token(field),
            "flexVolume" if !drivers.is_empty() => {
                let driver = spec.get(&format!("{field}/driver"));
                scc.allows_volume(kind) && drivers.iter().any(|allowed| allowed.get("driver") == driver)
            }
            _ => scc.allows_volume(kind),
        };
        let refused = self.pod.volumes().filter(|(field, kind)| !is_allowed(field, kind));
        let lacks_token_volume = self.gets_token && !scc.allows_volume("projected") && !scc.allows_volume("secret");
        let token = lacks_token_volume.then(|| spec.fault("/volumes", "the `projected` volume of its token"));
        refused.map(|(field, kind)| spec.fault(&field, format!("a volume of type `{kind}`"))).chain(token).collect()
    }

    fn user_ids(&self, scc: &Constraint) -> Option<Ids> {
        let number = |field: &str| scc.body["runAsUser"][field].as_i64();
        match (scc.strategy("runAsUser"), number("uidRangeMin").zip(number("uidRangeMax"))) {
            ("MustRunAs", _) => number("uid").map(|uid| Ids::exactly(vec![uid..=uid])),
            ("MustRunAsRange", Some((first, last))) => Some(Ids::exactly(vec![first..=last])),
            ("MustRunAsRange", None) => Some(Ids::allocated(self.blocks("uid-range"))),
            _ => None,
        }
    }

    fn users(&self, scc: &Constraint) -> Vec<Fault> {
        const USER: &str = "/securityContext/runAsUser";
        const NON_ROOT: &str = "/securityContext/runAsNonRoot";
        if scc.strategy("runAsUser") == "MustRunAsNonRoot" {
            let as_root = self.pod.deciding(USER).filter_map(|part| part.if_is(USER, 0));
            return as_root.chain(self.pod.deciding(NON_ROOT).filter_map(|part| part.if_is(NON_ROOT, false))).collect();
        }
        let Some(ids) = self.user_ids(scc) else { return Vec::new() };
        self.pod.deciding(USER).filter_map(|part| part.if_set(USER, |id| ids.lacks(id))).map(|f| ids.note(f)).collect()
    }

    fn group_ids(&self, scc: &Constraint, field: &str) -> Option<Ids> {
        let stated = scc.body[field].items("/ranges").iter();
        let stated =
            stated.map(|range| range["min"].as_i64().unwrap_or(0)..=range["max"].as_i64().unwrap_or(0)).collect_vec();
        let mut allocated = self.blocks("supplemental-groups").or_else(|| self.blocks("uid-range"));
        if field == "fsGroup" {
            allocated =
                allocated.map(|blocks| blocks.iter().take(1).map(|block| *block.start()..=*block.start()).collect());
        }
        let ids = if stated.is_empty() { Ids::allocated(allocated) } else { Ids::exactly(stated) };
        (scc.strategy(field) == "MustRunAs").then_some(ids)
    }

    fn groups(&self, scc: &Constraint) -> Vec<Fault> {
        let spec = self.pod.spec();
        let mut faults = Vec::new();
        if let Some(ids) = self.group_ids(scc, "fsGroup") {
            faults.extend(spec.if_set("/securityContext/fsGroup", |id| ids.lacks(id)).map(|fault| ids.note(fault)));
        }
        if let Some(ids) = self.group_ids(scc, "supplementalGroups") {
            let outside = spec.if_any("/securityContext/supplementalGroups", "", |id| ids.lacks(id));
            faults.extend(outside.into_iter().map(|fault| ids.note(fault)));
        }
        faults
    }

    fn containers(&self, scc: &Constraint) -> Vec<Fault> {
        self.pod.containers().flat_map(|container| container_faults(scc, &container)).collect()
    }

    fn profiles(&self, scc: &Constraint) -> Vec<Fault> {
        self.pod.parts().flat_map(|part| [self.se_linux(scc, &part), seccomp(scc, &part)]).flatten().collect()
    }

    /// Options that are present at all, even empty ones, must equal the SCC's in every field.
    fn se_linux(&self, scc: &Constraint, part: &Part) -> Option<Fault> {
        let wanted = &scc.body["seLinuxContext"]["seLinuxOptions"];
        let level = wanted.text("/level").or(self.annotations["openshift.io/sa.scc.mcs"].as_str());
        let is_level = |stated: &str| match level {
            Some(level) => level.split([':', ',']).sorted().eq(stated.split([':', ',']).sorted()),
            None => stated.contains(":c"),
        };
        let differs = |options: &Value| {
            !options.text("/level").is_some_and(is_level)
                || ["/user", "/role", "/type"].iter().any(|field| options.text(field) != wanted.text(field))
        };
        let fault = part.if_set("/securityContext/seLinuxOptions", differs);
        fault.filter(|_| scc.strategy("seLinuxContext") == "MustRunAs").map(|f| f.noting(" other than those assigned"))
    }

    fn sysctls(&self, scc: &Constraint) -> Vec<Fault> {
        let is_in = |list: &str, name: &Value| {
            let name = name.as_str().unwrap_or_default();
            scc.body
                .texts(list)
                .any(|listed| listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start)))
        };
        self.pod.spec().if_any("/securityContext/sysctls", "/name", |name| {
            is_in("/forbiddenSysctls", name)
                || !(is_safe_sysctl(name, FACTS.safe_sysctls_of) || is_in("/allowedUnsafeSysctls", name))
        })
    }
}

fn container_faults(scc: &Constraint, container: &Part) -> Vec<Fault> {
    let refused = [
        ("privileged", true, !scc.is_on("allowPrivilegedContainer")),
        ("allowPrivilegeEscalation", true, !scc.allows_escalation()),
        ("readOnlyRootFilesystem", false, scc.is_on("readOnlyRootFilesystem")),
    ];
    let switches = refused.into_iter().filter(|(.., is_refused)| *is_refused);
    let may_add = |name: &str| {
        scc.lists("allowedCapabilities", "*")
            || scc.lists("allowedCapabilities", name)
            || scc.lists("defaultAddCapabilities", name)
    };
    let added = container.if_any("/securityContext/capabilities/add", "", |name| !name.as_str().is_some_and(may_add));
    switches
        .filter_map(|(field, value, _)| container.if_is(&format!("/securityContext/{field}"), value))
        .chain(added)
        .collect()
}

/// An SCC that lists no profile refuses every one, RuntimeDefault too.
fn seccomp(scc: &Constraint, part: &Part) -> Option<Fault> {
    let file = part.body.text("/securityContext/seccompProfile/localhostProfile").unwrap_or_default();
    let lists = |profile: &str| scc.lists("seccompProfiles", profile);
    part.if_set("/securityContext/seccompProfile/type", |kind| {
        let is_listed = match kind.as_str() {
            Some("RuntimeDefault") => lists("runtime/default") || lists("docker/default"),
            Some("Localhost") => lists(&format!("localhost/{file}")),
            _ => lists("unconfined"),
        };
        !is_listed && !lists("*")
    })
}
