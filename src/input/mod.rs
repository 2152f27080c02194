//! What to audit: the chart, release, namespace, values, config and git revision, as jobs.

pub mod baseline;
pub mod config;
pub mod dependencies;
mod evidence;
pub mod fetch;
pub mod footprint;
mod installer;
mod jobs;
mod namespace;
mod nearest_config;
mod options;
pub mod paths;
pub mod revision;
pub mod skipped;
mod source;

pub use config::Config;
pub use evidence::EvidenceUse;
pub use installer::Installer;
pub use jobs::Jobs;
pub use options::Options;
pub use paths::Input;
pub use source::SourceFolder;
