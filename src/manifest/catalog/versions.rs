//! Kubernetes versions, and the API versions that each one serves.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use crate::manifest::yaml;

/// A minor release of Kubernetes 1.x. APIs do not change in a patch release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion {
    pub minor: u32,
}

impl KubeVersion {
    /// The newest version that `data/` describes.
    pub const NEWEST: Self = Self { minor: 36 };

    /// Reads `1.33`, `v1.33.4` or `1.33.4-eks-1234`.
    pub fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.")?;
        Some(Self { minor: rest.split(['.', '-', '+']).next()?.parse().ok()? })
    }

    /// Whether this version may have resources and verbs that we do not know.
    pub fn is_newer_than_catalog(self) -> bool {
        self > Self::NEWEST
    }

    /// Says so where this version is past the catalogue, since silence would read as a pass.
    pub fn note(self) -> Option<String> {
        self.is_newer_than_catalog().then(|| {
            format!("The API catalogue ends at Kubernetes {}, so what is new in {self} was not checked.", Self::NEWEST)
        })
    }
}

impl Default for KubeVersion {
    fn default() -> Self {
        Self { minor: 34 }
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}

/// The first and the last minor version in which a fact holds.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VersionRange {
    since: Option<u32>,
    until: Option<u32>,
}

impl VersionRange {
    pub fn contains(self, version: KubeVersion) -> bool {
        self.since.is_none_or(|first| first <= version.minor) && self.until.is_none_or(|last| version.minor <= last)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Served {
    api_version: String,
    kinds: Vec<String>,
    since: Option<u32>,
    until: Option<u32>,
}

static SERVED: LazyLock<Vec<Served>> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/api/served-versions.yaml")).expect("data/api lists API versions")
});

pub(super) fn served(version: KubeVersion) -> Vec<String> {
    let rows = SERVED.iter().filter(|row| VersionRange { since: row.since, until: row.until }.contains(version));
    let entries = rows.flat_map(|Served { api_version, kinds, .. }| {
        kinds.iter().map(move |kind| format!("{api_version}/{kind}")).chain([api_version.clone()])
    });
    entries.sorted().dedup().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_beta_is_served_until_its_removal_and_a_kind_from_its_promotion() {
        let has = |minor, entry: &str| served(KubeVersion { minor }).iter().any(|it| it == entry);
        assert!(has(24, "policy/v1beta1") && has(24, "policy/v1beta1/PodSecurityPolicy") && !has(25, "policy/v1beta1"));
        let policy = "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy";
        assert!(!has(35, policy) && has(36, policy) && has(99, policy));
    }

    #[test]
    fn versions_are_read_as_clusters_report_them() {
        for text in ["1.33", "v1.33.4", "1.33.4-eks-1234", "v1.33+k3s1"] {
            assert_eq!(KubeVersion::parse(text), Some(KubeVersion { minor: 33 }), "{text}");
        }
        assert_eq!(KubeVersion::parse("latest"), None);
    }
}
