//! What well-known images ask of the API server, from profiles that are data.

use super::{Call, Container, Derived};
use crate::error::Result;

/// One profile, as a file or an item of the config's `images` holds it.
#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
pub struct Profile {}

/// The user's profiles, in front of the shipped ones.
#[derive(Debug, Default)]
pub struct Profiles {}

impl Profiles {
    pub fn new(_own: Vec<Profile>) -> Result<Self> {
        Ok(Self {})
    }

    /// The needs of a program that is not Helm, kubectl or curl. None if nothing is known about it.
    pub fn needs(&self, _call: &Call, _container: &Container) -> Option<Derived> {
        None
    }
}
