//! The objects of one render, beside those that the cluster already has.

use std::collections::HashMap;
use std::sync::Arc;

use super::object::bodies;
use super::{Catalog, Document, Location, Object, ObjectRef, Owner, Workload};

/// One call of Helm's `lookup` function. An empty namespace or name means all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lookup {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub location: Location,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lookups {
    pub on_install: Vec<Lookup>,
    pub on_upgrade: Vec<Lookup>,
    /// Calls that may lead to others, or take arguments, that we could not work out.
    pub unresolved: Vec<Location>,
}

#[derive(Debug)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    /// Sorted by kind, namespace and name, whatever order they were written in.
    pub objects: Vec<Arc<Object>>,
    /// The same objects in the order of the input, which for a render is Helm's.
    pub in_order: Vec<Arc<Object>>,
    /// What `--with` supplied.
    pub cluster: Vec<Arc<Object>>,
    pub catalog: Catalog,
    pub lookups: Lookups,
    by_id: HashMap<ObjectRef, Arc<Object>>,
}

impl Release {
    pub fn new(name: &str, namespace: &str, documents: &[Arc<Document>], cluster: &[Arc<Document>]) -> Self {
        let mut catalog = Catalog::default();
        for (_, body) in documents.iter().chain(cluster).flat_map(|document| bodies(&document.value)) {
            catalog.learn(body);
        }
        let collect = |documents: &[Arc<Document>], owner| -> Vec<_> {
            documents.iter().flat_map(|d| Object::all_in(d, &catalog, namespace, owner)).collect()
        };
        let sorted = |mut objects: Vec<Arc<Object>>| {
            objects.sort_by(|a, b| a.id.cmp(&b.id).then_with(|| a.location().cmp(&b.location())));
            objects
        };
        let in_order = collect(documents, Owner::Release);
        let (objects, cluster) = (sorted(in_order.clone()), sorted(collect(cluster, Owner::Cluster)));
        let by_id = cluster.iter().chain(&objects).map(|object| (object.id.clone(), object.clone())).collect();
        let (name, namespace) = (name.to_owned(), namespace.to_owned());
        Self { name, namespace, objects, in_order, cluster, catalog, lookups: Lookups::default(), by_id }
    }

    /// The release's objects, then the cluster's.
    pub fn all_objects(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.objects.iter().chain(&self.cluster)
    }

    /// An object of the release, else of the cluster.
    pub fn find(&self, kind: &str, namespace: Option<&str>, name: &str) -> Option<&Arc<Object>> {
        self.get(&ObjectRef { kind: kind.to_owned(), namespace: namespace.map(str::to_owned), name: name.to_owned() })
    }

    pub fn get(&self, id: &ObjectRef) -> Option<&Arc<Object>> {
        self.by_id.get(id)
    }

    pub fn workloads(&self) -> impl Iterator<Item = Workload> {
        self.objects.iter().filter_map(Workload::of)
    }

    /// The release `demo` in the namespace `apps`, from a YAML stream.
    #[cfg(test)]
    pub fn from_yaml(stream: &str) -> Self {
        Self::new("demo", "apps", &super::files::parse_stream("test.yaml", stream).unwrap(), &[])
    }
}
