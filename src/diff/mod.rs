//! Two revisions of a chart, compared variant by variant.

mod access;
mod comparison;
mod counterpart;
mod hidden;
mod history;
mod pairs;
mod remains;
mod review;
mod settings;
mod upgrades;
mod variants;
mod widenings;

pub use access::AccessChange;
pub use comparison::{Comparison, Side};
pub use hidden::Hidden;
pub use review::{Base, Review, review_each};
pub use upgrades::UpgradeVerdict;
