//! One SecurityContextConstraints object: what it permits, how OpenShift ranks it, and who may use it.

use indexmap::IndexSet;
use serde_json::Value;

use super::{GROUP, RESOURCE};
use crate::manifest::{Json, Object};
use crate::rbac::{Account, Grants, Permission};

#[derive(Clone, Copy, Debug)]
pub struct Constraint<'a> {
    pub name: &'a str,
    pub body: &'a Value,
    /// None for one of OpenShift's defaults.
    pub object: Option<&'a Object>,
}

/// What an SCC permits beyond restricted-v2.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Power {
    /// Reaches into the node.
    Host(&'static str),
    Root,
    Other(&'static str),
    Capability(String),
}

impl std::fmt::Display for Power {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Host(what) | Self::Other(what) => f.write_str(what),
            Self::Root => f.write_str("root"),
            Self::Capability(name) if name == "*" => f.write_str("every capability"),
            Self::Capability(name) => write!(f, "capability {name}"),
        }
    }
}

/// The request that admission makes. It is made in the pod's namespace, so a Role can grant it.
pub fn use_of(name: &str, namespace: &str) -> Permission {
    Permission::new("use", GROUP, RESOURCE).within(Some(namespace)).named(Some(name))
}

impl<'a> Constraint<'a> {
    pub(super) fn is_on(&self, switch: &str) -> bool {
        self.body[switch] == true
    }

    pub(super) fn lists(&self, list: &str, item: &str) -> bool {
        self.body[list].texts("").any(|listed| listed == item)
    }

    pub(super) fn strategy(&self, field: &str) -> &'a str {
        self.body[field].text("/type").unwrap_or("RunAsAny")
    }

    pub(super) fn allows_escalation(&self) -> bool {
        self.body["allowPrivilegeEscalation"] != false
    }

    pub fn requires_user_namespace(&self) -> bool {
        self.body["userNamespaceLevel"] == "RequirePodLevel"
    }

    /// `allowHostDirVolumePlugin` overrides `volumes` both ways, and no `volumes` means all.
    pub(super) fn allows_volume(&self, kind: &str) -> bool {
        if kind == "hostPath" {
            return self.is_on("allowHostDirVolumePlugin");
        }
        let mut listed = self.body.texts("/volumes");
        self.body["volumes"].is_null() || listed.any(|listed| listed == "*" || listed.eq_ignore_ascii_case(kind))
    }

    pub fn priority(&self) -> i64 {
        self.body["priority"].as_i64().unwrap_or(0)
    }

    /// OpenShift's measure of how much an SCC permits.
    pub(super) fn score(&self) -> i64 {
        const PLAIN_VOLUMES: [&str; 6] = ["secret", "configMap", "emptyDir", "downwardAPI", "projected", "none"];
        let switches =
            [("allowPrivilegedContainer", 1_600_000), ("allowHostPorts", 800_000), ("allowHostNetwork", 400_000)];
        let has_other_volumes =
            self.body["volumes"].is_null() || self.body.texts("/volumes").any(|v| !PLAIN_VOLUMES.contains(&v));
        let volumes = if self.allows_volume("hostPath") { 200_000 } else { 100_000 * i64::from(has_other_volumes) };
        let strategy = |field| match self.strategy(field) {
            "MustRunAs" => 10_000,
            "MustRunAsRange" => 20_000,
            "MustRunAsNonRoot" => 30_000,
            _ => 40_000,
        };
        let count = |list: &str| self.body[list].items("").len() as i64;
        let allows_all = self.lists("allowedCapabilities", "*") || self.lists("allowedCapabilities", "ALL");
        let allowed = if allows_all { 4_000 } else { 10 * count("allowedCapabilities") };
        let dropped =
            if self.lists("requiredDropCapabilities", "ALL") { 3_000 } else { 50 * count("requiredDropCapabilities") };
        let capabilities = (5_000 + 300 * count("defaultAddCapabilities") + allowed - dropped).clamp(0, 9_999);
        let host: i64 = switches.iter().filter(|(switch, _)| self.is_on(switch)).map(|(_, points)| points).sum();
        host + volumes + strategy("runAsUser") + strategy("seLinuxContext") + capabilities
    }

    /// Gravest first.
    pub fn powers(&self) -> IndexSet<Power> {
        let user = &self.body["runAsUser"];
        let is_any_user = self.strategy("runAsUser") == "RunAsAny";
        // Inside a user namespace, no ID is one of the node's.
        let is_on_host = !self.requires_user_namespace();
        let chooses_user =
            is_any_user || self.strategy("runAsUser") != "MustRunAsRange" || !user["uidRangeMin"].is_null();
        let powers = [
            (self.is_on("allowPrivilegedContainer"), Power::Host("privileged containers")),
            (self.allows_volume("hostPath"), Power::Host("hostPath volumes")),
            (self.is_on("allowHostNetwork"), Power::Host("the host's network")),
            (self.is_on("allowHostPorts"), Power::Host("host ports")),
            (self.is_on("allowHostPID"), Power::Host("the host's processes")),
            (self.is_on("allowHostIPC"), Power::Host("the host's IPC")),
            (is_on_host && (is_any_user || user["uid"] == 0 || user["uidRangeMin"] == 0), Power::Root),
            (is_on_host && chooses_user, Power::Other("users outside the namespace's range")),
            (self.strategy("seLinuxContext") == "RunAsAny", Power::Other("any SELinux context")),
            (self.allows_escalation(), Power::Other("privilege escalation")),
            (self.lists("seccompProfiles", "*"), Power::Other("any seccomp profile")),
            (!self.body.items("/allowedUnsafeSysctls").is_empty(), Power::Other("unsafe sysctls")),
        ];
        let capabilities = self.body.texts("/allowedCapabilities").chain(self.body.texts("/defaultAddCapabilities"));
        let capabilities =
            capabilities.filter(|name| *name != "NET_BIND_SERVICE").map(|name| Power::Capability(name.to_owned()));
        powers.into_iter().filter_map(|(holds, power)| holds.then_some(power)).chain(capabilities).collect()
    }

    /// Whether this permits less than `other`, and nothing that `other` does not.
    pub fn is_narrower_than(&self, other: &Self) -> bool {
        let (own, others) = (self.powers(), other.powers());
        let is_implied =
            |power: &Power| matches!(power, Power::Capability(_)) && other.lists("allowedCapabilities", "*");
        !others.is_subset(&own) && own.difference(&others).all(is_implied)
    }

    /// Whether the SCC's own `users` or `groups` name the account.
    pub fn names(&self, account: &Account) -> bool {
        self.lists("users", &account.username()) || account.groups().iter().any(|group| self.lists("groups", group))
    }

    pub fn is_usable_by(&self, account: &Account, grants: &Grants) -> bool {
        self.names(account) || grants.allows(&use_of(self.name, &account.namespace))
    }
}
