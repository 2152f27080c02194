//! Whether an account that runs Helm can take its own release from one revision to another.

use super::Check;

pub const CHECKS: &[Check] = &[];
