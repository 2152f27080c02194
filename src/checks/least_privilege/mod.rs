//! Rules on grants that nothing needs, and on where grants can lead.

use super::Check;

pub const CHECKS: &[Check] = &[];
