//! Two revisions of a chart, compared variant by variant.

mod access;
mod aim;
mod as_before;
mod base_source;
mod calls;
mod comparison;
mod counterpart;
mod differ;
mod gains;
mod hidden;
mod history;
mod moves;
mod newness;
mod options;
mod pairs;
mod plan;
mod remains;
mod review;
mod settings;
mod unchanged;
mod unpack;
mod unverified;
mod upgrades;
mod values_files;
mod variants;
mod widenings;

pub use access::AccessChange;
pub use as_before::Upheld;
pub use comparison::{Comparison, Side};
pub use hidden::Hidden;
pub use options::DiffOptions;
pub use review::{Review, Reviews, review_each};
pub use upgrades::UpgradeVerdict;
