//! Roles, bindings and accounts that do not connect.

use super::Check;

pub const CHECKS: &[Check] = &[];
