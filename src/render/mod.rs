//! The only place that runs `helm`: a chart and values in, documents with their template lines out.

mod chart;
mod files;
mod helm;
mod instrument;
mod next;
mod output;
mod overlay;
mod recorder;
mod renderer;
pub mod template;
mod values;

pub use chart::{Chart, Unit};
pub use helm::Helm;
pub use overlay::{Overlay, UserValues, ValuesFile};
pub use renderer::{RenderOptions, Renderer};
pub use values::{ValuePath, Values};
