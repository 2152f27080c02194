//! Which kinds exist, with their plurals and scopes.

mod versions;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use super::Json;
pub use versions::{KubeVersion, VersionRange};

/// How we know of a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Known {
    /// The API server lists it.
    Served,
    /// Rules can name it, though no object has its kind: `users`, `signers`.
    Virtual,
    /// Kubernetes served it once. `Catalog::is_retired` tells whether the target version still does.
    Retired,
    Popular,
    /// A CRD in the input defines it.
    Defined,
    #[default]
    Guessed,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApiResource {
    pub group: String,
    pub plural: String,
    pub singular: String,
    pub kind: String,
    pub namespaced: bool,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
    pub subresources: Vec<String>,
    /// The last minor version that had it, if it is retired.
    pub until: Option<u32>,
    #[serde(skip)]
    pub known: Known,
}

impl ApiResource {
    /// Whether a CRD in the input defines it.
    pub fn is_defined(&self) -> bool {
        self.known == Known::Defined
    }
}

#[derive(Debug, Default)]
struct Table {
    rows: Vec<Arc<ApiResource>>,
    by_kind: HashMap<(String, String), usize>,
    by_plural: HashMap<(String, String), usize>,
}

impl Table {
    /// A second row for a resource only adds subresources.
    fn add(&mut self, row: ApiResource) {
        let next = self.rows.len();
        let index = *self.by_plural.entry((row.group.clone(), row.plural.clone())).or_insert(next);
        if index == next {
            self.by_kind.entry((row.group.clone(), row.kind.clone())).or_insert(next);
            self.rows.push(Arc::new(row));
        } else {
            Arc::make_mut(&mut self.rows[index]).subresources.extend(row.subresources);
        }
    }
}

static SHIPPED: LazyLock<Table> = LazyLock::new(|| {
    let files = [
        (Known::Served, include_str!("../../data/api/resources.jsonl")),
        (Known::Served, include_str!("../../data/api/newer-resources.jsonl")),
        (Known::Virtual, include_str!("../../data/api/virtual-resources.jsonl")),
        (Known::Popular, include_str!("../../data/api/well-known-resources.jsonl")),
        (Known::Retired, include_str!("../../data/api/retired-resources.jsonl")),
    ];
    let mut table = Table::default();
    for (known, file) in files {
        for row in serde_json::Deserializer::from_str(file).into_iter() {
            table.add(ApiResource { known, ..row.expect("data/api holds resources") });
        }
    }
    table
});

/// The shipped resources, and those of the CRDs in one release.
#[derive(Debug, Default)]
pub struct Catalog {
    defined: Table,
    /// The version of the cluster that the release is judged for.
    pub version: KubeVersion,
}

impl Catalog {
    /// What `.Capabilities.APIVersions` holds on a default cluster: each `group/version` and `group/version/Kind`.
    pub fn api_versions(minor: u32) -> Vec<String> {
        versions::served(KubeVersion { minor })
    }

    /// Whether the target version serves a built-in `group/version`.
    pub fn serves(&self, api_version: Option<&str>) -> bool {
        versions::served(self.version).iter().any(|served| Some(served.as_str()) == api_version)
    }

    /// Whether the target version no longer has the resource.
    pub fn is_retired(&self, resource: &ApiResource) -> bool {
        resource.until.is_some_and(|last| last < self.version.minor)
    }

    pub(super) fn learn(&mut self, body: &Value) {
        if body.text("/kind") != Some("CustomResourceDefinition") {
            return;
        }
        let text = |pointer| body.text(pointer).unwrap_or_default().to_owned();
        let versions = body.items("/spec/versions").iter().chain([&body["spec"]]);
        self.defined.add(ApiResource {
            group: text("/spec/group"),
            plural: text("/spec/names/plural"),
            singular: body.text("/spec/names/singular").map_or(text("/spec/names/kind").to_lowercase(), str::to_owned),
            kind: text("/spec/names/kind"),
            namespaced: body.text("/spec/scope") != Some("Cluster"),
            short_names: body.texts("/spec/names/shortNames").map(str::to_owned).collect(),
            categories: body.texts("/spec/names/categories").map(str::to_owned).collect(),
            subresources: versions.flat_map(|v| v.entries("/subresources")).map(|(name, _)| name.clone()).collect(),
            until: None,
            known: Known::Defined,
        });
    }

    /// Every resource, in the order in which kubectl prefers them: built in, then defined, then the rest.
    pub fn resources(&self) -> impl Iterator<Item = &Arc<ApiResource>> {
        let served = SHIPPED.rows.partition_point(|row| row.known == Known::Served);
        SHIPPED.rows[..served].iter().chain(&self.defined.rows).chain(&SHIPPED.rows[served..])
    }

    pub fn of_plural(&self, group: &str, plural: &str) -> Option<&Arc<ApiResource>> {
        let key = (group.to_owned(), plural.to_owned());
        [&self.defined, &*SHIPPED].into_iter().find_map(|table| Some(&table.rows[*table.by_plural.get(&key)?]))
    }

    /// The resource of a kind. For an unknown one, the plural and scope are guessed and marked so.
    pub fn of_kind(&self, api_version: &str, kind: &str, states_namespace: bool) -> Arc<ApiResource> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let key = (group.to_owned(), kind.to_owned());
        let found =
            [&self.defined, &*SHIPPED].into_iter().find_map(|table| Some(&table.rows[*table.by_kind.get(&key)?]));
        found.cloned().unwrap_or_else(|| {
            let singular = kind.to_lowercase();
            Arc::new(ApiResource {
                group: key.0,
                plural: guess_plural(&singular),
                singular,
                kind: key.1,
                namespaced: states_namespace || !kind.starts_with("Cluster"),
                ..ApiResource::default()
            })
        })
    }

    /// Whether Kubernetes itself serves, or once served, this group, so that we know all of its resources.
    pub fn is_built_in_group(group: &str) -> bool {
        SHIPPED.rows.iter().any(|row| row.group == group && matches!(row.known, Known::Served | Known::Retired))
    }
}

fn guess_plural(singular: &str) -> String {
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["ss", "us", "is", "x", "ch", "sh"].iter().any(|end| singular.ends_with(end)) => format!("{singular}es"),
        _ if singular.ends_with('s') => singular.to_owned(),
        _ => format!("{singular}s"),
    }
}
