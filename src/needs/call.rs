//! One program that a container runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Word;
use crate::manifest::Location;

pub type Env = BTreeMap<String, Word>;

#[derive(Clone, Debug)]
pub struct Call {
    /// The file name without its folder. None is the image's own entrypoint.
    pub program: Option<String>,
    pub args: Vec<Word>,
    pub env: Arc<Env>,
    pub stdin: Option<Word>,
    pub location: Location,
}
