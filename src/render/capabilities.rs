//! The cluster that templates see: its version, and the APIs that it serves.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use semver::{Version, VersionReq};

use super::{Chart, Unit, crd_schemas};
use crate::manifest::{Json, yaml};
use crate::text;

static VERSION: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?"));
static RANGE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(\S+)\s+-\s+(\S+)"));
static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"([!=<>~^]*)\s*v?([\dxX*]+(?:\.[\dxX*]+)*)(-[\w.-]+)?(?:\+[\w.-]+)?"));

/// Reads `v1.30`, `1.30.2` and `1.30.2-eks-1` alike.
pub(super) fn version(written: &str) -> Option<Version> {
    let found = VERSION.captures(written)?;
    let number = |index| found.get(index).map_or(Some(0), |digits| digits.as_str().parse().ok());
    Some(Version::new(number(1)?, number(2)?, number(3)?))
}

/// Whether a version meets a constraint in Helm's syntax, which is that of Masterminds/semver.
fn meets(version: &Version, constraint: &str) -> bool {
    let holds = |found: regex::Captures| {
        let operator = match &found[1] {
            "" | "!=" => "=",
            "=>" => ">=",
            "=<" => "<=",
            "~>" => "~",
            other => other,
        };
        let numbers = found[2].split('.').take_while(|part| part.parse::<u64>().is_ok()).collect_vec();
        let suffix = found.get(3).filter(|_| numbers.len() == 3).map_or("", |suffix| suffix.as_str());
        let comparison = VersionReq::parse(&format!("{operator}{}{suffix}", numbers.join(".")));
        comparison.map_or(true, |comparison| comparison.matches(version) != (&found[1] == "!="))
    };
    RANGE.replace_all(constraint, ">=$1 <=$2").split("||").any(|all| COMPARISON.captures_iter(all).all(holds))
}

/// What Helm's `semverCompare` says. False for text that is no version.
pub fn satisfies(constraint: &str, written: &str) -> bool {
    version(written).is_some_and(|version| meets(&version, constraint))
}

impl Chart {
    /// Whether the chart's `kubeVersion` lets Helm install it on this version.
    pub fn allows_kube_version(&self, written: &str) -> bool {
        satisfies(&self.kube_version, written)
    }

    /// `preferred`, or else the nearest version that the chart allows.
    pub fn nearest_kube_version(&self, preferred: &str) -> String {
        let minor = version(preferred).map_or(0, |version| version.minor);
        let minors = (0..2 * minor).sorted_by_key(|other| other.abs_diff(minor));
        let others = minors.cartesian_product(0..40).map(|(minor, patch)| format!("1.{minor}.{patch}"));
        let mut candidates = [preferred.to_owned()].into_iter().chain(others);
        candidates.find(|candidate| self.allows_kube_version(candidate)).unwrap_or(preferred.to_owned())
    }

    /// The APIs of a unit's `crds/` folder. Helm installs these before it asks the cluster what it serves.
    pub(super) fn defined_apis(&self, unit: &Unit) -> BTreeSet<String> {
        let mut apis = BTreeSet::new();
        for text in self.files.under(&format!("{}crds/", unit.folder)).filter_map(|path| self.files.text(path)) {
            for crd in yaml::split(&text).into_iter().flat_map(|(_, part)| yaml::parse(&crd_schemas::without(part))) {
                let (Some(group), Some(kind)) = (crd.text("/spec/group"), crd.text("/spec/names/kind")) else {
                    continue;
                };
                let served = crd.items("/spec/versions").iter().filter(|version| version["served"] == true);
                for name in served.filter_map(|version| version.text("/name")) {
                    apis.extend([format!("{group}/{name}"), format!("{group}/{name}/{kind}")]);
                }
            }
        }
        apis
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_constraints_as_helm_does() {
        let allowed = |constraint| {
            let versions = ["1.24.0", "1.25.0", "1.25.3", "1.34.0"].into_iter();
            versions.filter(|written| satisfies(constraint, written)).join(" ")
        };
        assert_eq!(allowed(""), "1.24.0 1.25.0 1.25.3 1.34.0");
        assert_eq!(allowed(">= 1.25.0-0 < 1.30.0-0"), "1.25.0 1.25.3");
        assert_eq!(allowed(">=v1.25-0, !=1.25.3"), "1.25.0 1.34.0");
        assert_eq!(allowed("1.24.x || ^1.30.0-0"), "1.24.0 1.34.0");
        assert_eq!(allowed("1.24 - 1.25"), "1.24.0 1.25.0 1.25.3");
        assert_eq!(allowed("~1.25.1"), "1.25.3");
    }
}
