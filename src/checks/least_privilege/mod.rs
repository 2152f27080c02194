//! Rules on grants that nothing needs, and on where grants can lead.

mod demand;
pub mod paths;
pub mod uncalled;
pub mod unused;
