//! The Pod Security Standards: which level a namespace asks for, and whether a pod meets it.

mod controls;

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

pub use controls::{Control, USER_NAMESPACE_WAIVER, WINDOWS_WAIVER, is_safe_sysctl, violations};

use super::Cluster;
use super::cluster::namespace_metadata;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(&str, Level); 3] =
    [("privileged", Level::Privileged), ("baseline", Level::Baseline), ("restricted", Level::Restricted)];

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        LEVELS.iter().find(|(known, _)| *known == name).map(|(_, level)| *level)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(LEVELS[*self as usize].0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Standard {
    pub level: Level,
    /// The policy's minor version. None is `latest`.
    pub minor: Option<u32>,
}

impl Standard {
    pub fn is_at_least(self, minor: u32) -> bool {
        self.minor.is_none_or(|own| own >= minor)
    }
}

/// The 33 of `v1.33`, `1.33.2` or `v1.33.2-gke.1`.
pub fn minor_version(version: &str) -> Option<u32> {
    version.strip_prefix('v').unwrap_or(version).strip_prefix("1.")?.split(['.', '-', '+']).next()?.parse().ok()
}

impl FromStr for Standard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (level, version) = text.split_once(':').unwrap_or((text, "latest"));
        let level = Level::named(&level.to_lowercase()).ok_or_else(|| {
            format!("`{level}` is not a Pod Security level; write privileged, baseline or restricted")
        })?;
        match minor_version(version) {
            None if version != "latest" => Err(format!("`{version}` is not a policy version; write v1.33 or latest")),
            minor => Ok(Self { level, minor }),
        }
    }
}

impl TryFrom<String> for Standard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor {
            Some(minor) => write!(f, "{}:v1.{minor}", self.level),
            None => write!(f, "{}:latest", self.level),
        }
    }
}

/// The standard that a namespace asks for in one mode.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub standard: Standard,
    /// False where the level is the cluster's default.
    pub is_labelled: bool,
}

/// What a namespace asks for in the mode `enforce`, `warn` or `audit`, if that is known.
pub fn demand(cluster: &Cluster, namespace: &str, mode: &str) -> Option<Demand> {
    let labels = namespace_metadata(cluster.release, namespace, "labels").unwrap_or_default();
    let label = |suffix: &str| labels[format!("pod-security.kubernetes.io/{mode}{suffix}")].as_str();
    let default = cluster.settings.pod_security.filter(|_| mode == "enforce");
    // The server reads a level that it does not know as the strictest.
    let labelled = label("").map(|name| Level::named(name).unwrap_or(Level::Restricted));
    let level = labelled.or(default.map(|standard| standard.level))?;
    let pinned = label("-version").map_or(default.and_then(|standard| standard.minor), minor_version);
    // A server knows no policy that is newer than itself.
    let minor = [pinned, cluster.settings.server_minor].into_iter().flatten().min();
    Some(Demand { standard: Standard { level, minor }, is_labelled: labelled.is_some() })
}
