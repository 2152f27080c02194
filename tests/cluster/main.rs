//! Tests against a real API server. `make test` runs them all inside one `scripts/with-cluster`.

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod admission_guard;
mod authorizer;
mod catalog;
mod control_plane;
mod demo;
mod escalation;
mod helm;
mod installer;
mod kubectl;
mod render;
mod wiring;
