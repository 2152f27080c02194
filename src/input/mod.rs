//! What to audit: the chart, release, namespace, values, config and git revision, as jobs.

pub mod config;
mod evidence;
mod installer;
mod jobs;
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
