//! YAML to Kubernetes objects that know where they were written.

mod catalog;
mod deployer;
mod document;
mod files;
mod hook;
mod json;
mod object;
mod origin;
mod release;
mod selector;
mod workload;
pub mod yaml;

pub use catalog::{ApiResource, Catalog, Known, KubeVersion, VersionRange};
pub use document::Document;
pub use files::{is_manifest_name, parse_stream, read_manifests};
pub use hook::{Event, Hook};
pub use json::{Json, pointer_token};
pub use object::{Object, ObjectRef, Owner};
pub use origin::{Location, MARKED_KEYS, Mark, Origin, SourceFile};
pub use release::{Lookup, Lookups, Release};
pub use selector::selects;
pub use workload::Workload;
