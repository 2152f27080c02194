//! Objects that only point at what a controller deploys, such as a Flux `HelmRelease`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Object, yaml};

#[derive(Deserialize)]
struct Deployer {
    group: String,
    kinds: Vec<String>,
    render: String,
}

static DEPLOYERS: LazyLock<Vec<Deployer>> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../data/deployers.yaml")).expect("data/deployers.yaml lists deployers")
});

impl Object {
    /// How to get the objects that this one has a controller deploy. None for any other object.
    pub fn how_to_render(&self) -> Option<&'static str> {
        let is_this = |deployer: &&Deployer| deployer.kinds.iter().any(|kind| self.is(&deployer.group, kind));
        DEPLOYERS.iter().find(is_this).map(|deployer| deployer.render.as_str())
    }
}
