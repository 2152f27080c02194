//! Two revisions of a chart, compared variant by variant.

mod access;
mod comparison;
mod lineage;
mod pairs;
mod review;
mod settings;
mod upgrades;
mod variants;
mod widenings;

pub use access::AccessChange;
pub use comparison::{Comparison, Side};
pub use review::{Base, Review, review_each};
pub use upgrades::UpgradeVerdict;
