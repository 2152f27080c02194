//! Which operating system the scheduler gives a pod. It ignores `os.name` and tolerations.

use itertools::Itertools;
use serde_json::Value;

use super::FACTS;
use crate::admission::Pod;
use crate::manifest::{Json, Release};
use crate::text;

const OS_LABELS: [&str; 2] = ["kubernetes.io/os", "beta.kubernetes.io/os"];
/// Only Windows nodes carry it.
const BUILD_LABEL: &str = "node.kubernetes.io/windows-build";

#[derive(Debug, Default)]
pub struct Placement {
    /// What confines the pod to Windows nodes, such as "a node selector".
    pub on_windows: Option<String>,
    /// What keeps it off them.
    pub off_windows: Option<String>,
    builds: Vec<String>,
    /// A RuntimeClass that may place it, and is not in the input.
    pub unseen_runtime_class: Option<String>,
}

/// True if a node requirement admits only Windows, and false if it admits none.
fn admits_windows(requirement: &Value) -> Option<bool> {
    let key = requirement.text("/key")?;
    let only = |os: &str| requirement.texts("/values").all_equal_value().is_ok_and(|value| value == os);
    let lists = |os: &str| requirement.texts("/values").contains(os);
    match requirement.text("/operator")? {
        "In" | "Exists" if key == BUILD_LABEL => Some(true),
        _ if !OS_LABELS.contains(&key) => None,
        "In" if only("windows") => Some(true),
        "In" if !lists("windows") => Some(false),
        "NotIn" if lists("windows") => Some(false),
        "NotIn" if lists("linux") => Some(true),
        _ => None,
    }
}

impl Placement {
    pub fn of(release: &Release, pod: &Pod) -> Self {
        let (spec, mut placement) = (pod.spec().body, Self::default());
        placement.read_selector(&spec["nodeSelector"], "a node selector");
        let required =
            spec.items("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
        placement
            .read_terms(&required.iter().map(|term| term.items("/matchExpressions")).collect_vec(), "node affinity");
        if let Some(name) = spec.text("/runtimeClassName") {
            match release.find("RuntimeClass", None, name) {
                Some(class) => {
                    placement.read_selector(&class.body()["scheduling"]["nodeSelector"], &class.id.to_string())
                }
                None => placement.unseen_runtime_class = Some(name.to_owned()),
            }
        }
        placement
    }

    fn read_selector(&mut self, selector: &Value, source: &str) {
        let requirement = |(key, value)| serde_json::json!({"key": key, "operator": "In", "values": [value]});
        self.read_terms(&[&selector.entries("").map(requirement).collect_vec()], source);
    }

    /// A node must meet any one term, so only what every term demands counts.
    fn read_terms(&mut self, terms: &[&[Value]], source: &str) {
        for (windows, found) in [(true, &mut self.on_windows), (false, &mut self.off_windows)] {
            let demands = |term: &&[Value]| term.iter().any(|requirement| admits_windows(requirement) == Some(windows));
            if !terms.is_empty() && terms.iter().all(demands) {
                found.get_or_insert_with(|| source.to_owned());
            }
        }
        let builds = terms.iter().copied().flatten().filter(|r| r["key"] == BUILD_LABEL && r["operator"] == "In");
        self.builds.extend(builds.flat_map(|requirement| requirement.texts("/values")).map(str::to_owned));
    }

    /// "windows-build 10.0.20348 (Server 2022)", if the pod asks for a build.
    pub fn build(&self) -> Option<String> {
        let named = |build: &String| FACTS.builds.get(build).map_or(build.clone(), |name| format!("{build} ({name})"));
        (!self.builds.is_empty())
            .then(|| format!("windows-build {}", text::short_list(self.builds.iter().unique().map(named), 3)))
    }
}
