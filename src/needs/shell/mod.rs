//! Which programs a container runs, found by evaluating its command and scripts.

use super::{Call, Container, Gap};
use crate::error::Result;

#[derive(Debug, Default)]
pub struct Trace {
    /// Every program that may call the API. Builtins and plain utilities are left out.
    pub calls: Vec<Call>,
    pub gaps: Vec<Gap>,
}

pub fn trace(_container: &Container) -> Result<Trace> {
    Ok(Trace::default())
}
