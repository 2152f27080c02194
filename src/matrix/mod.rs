//! Which variants of a chart to render.

mod declared;
mod deployments;
pub mod edits;
pub mod explore;
mod pairwise;
pub mod scan;
pub mod user_managed;
mod variant;

pub use declared::{Declared, MatrixSpec, OverlaySpec};
pub use deployments::Deployments;
pub use variant::{ClusterGuess, Guesses, Provenance, Variant, short_form};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// One render
    None,
    /// The config's matrix; without one, the defaults and each ci/*-values.yaml
    Declared,
    /// The declared variants, and those found by exploring the chart
    Auto,
}
