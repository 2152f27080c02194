//! The only place that runs `helm`: a chart and values in, documents with their template lines out.

mod capabilities;
mod chart;
mod crd_schemas;
mod files;
mod helm;
mod helmignore;
mod instrument;
mod output;
mod overlay;
mod recorder;
mod renderer;
mod secrets;
mod supplement;
pub mod template;
#[cfg(test)]
mod tests;
mod user_values;
mod values;
mod values_schema;

pub use capabilities::satisfies;
pub use chart::{Chart, Unit};
pub use helm::Helm;
pub use helmignore::is_ignored;
pub use instrument::Executed;
pub use overlay::{Overlay, ValuesFile};
pub use renderer::{DEFAULT_RELEASE, RenderOptions, Rendered, Renderer};
pub use secrets::{REDACTED, ValueText, has_phrase};
pub use supplement::{Subchart, Supplement};
pub use user_values::UserValues;
pub use values::{ValuePath, Values};
