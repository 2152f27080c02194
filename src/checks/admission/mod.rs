//! Rules on Pod Security, SCCs, Windows pods and policy inputs.

use super::Check;

pub const CHECKS: &[Check] = &[];
