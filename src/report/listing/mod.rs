//! What the commands that list things print.

pub mod needs;
pub mod objects;
pub mod rules;
pub mod who_can;
