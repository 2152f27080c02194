//! What `kubectl` and `oc` ask of the API server.

use super::{Call, Container, Derived};

pub fn needs(_call: &Call, _container: &Container) -> Derived {
    Derived::default()
}
