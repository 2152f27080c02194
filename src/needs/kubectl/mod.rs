//! What `kubectl` and `oc` ask of the API server.

use super::{Call, Container, Derived};

pub fn needs(_call: &Call, _container: &Container) -> Derived {
    Derived::default()
}

/// What a command prints, where its shape is known.
pub fn output(_args: &[super::Word]) -> Option<String> {
    None
}

pub fn bears_on_later_calls(args: &[super::Word], is_examined: bool) -> bool {
    args.iter().any(|arg| arg.raw() == "config" || (is_examined && arg.raw() == "can-i"))
}

pub fn without_values(_args: &[super::Word]) -> std::sync::Arc<[super::Word]> {
    ["config".into(), super::Word::unknown()].into()
}
