//! An image that we do not know, but whose arguments can only be kubectl's.

use super::facts::{FACTS, Line};
use super::types;
use crate::needs::{Call, Container, Derived, Gap};

/// The needs of the image's entrypoint, if it is evidently kubectl. That is a guess, so a gap remains.
pub fn needs_if_kubectl(call: &Call, container: &Container) -> Option<Derived> {
    let line = Line::parse(&call.args).filter(|line| call.program.is_none() && is_plainly_kubectl(line, container))?;
    let mut derived = super::needs(call, container);
    let reason = format!("the image {} is taken to run `kubectl {}`", container.image.repository, line.name);
    derived.gaps.push(Gap::new(reason, call.location.clone()));
    (!derived.needs.is_empty()).then_some(derived)
}

/// A command of kubectl, with none but its flags, on a manifest or on a type that the cluster has.
fn is_plainly_kubectl(line: &Line, container: &Container) -> bool {
    let is_kubectl_flag = |name: &str| FACTS.flags.takes_value(name) || FACTS.switches.iter().any(|it| it == name);
    let names_type = line.flags.operands.first().is_some_and(|operand| {
        let typed = operand.split(['/', ',']).next().unwrap_or_default();
        !types::resolve(typed, container.release).is_empty()
    });
    // `run NAME` and `logs NAME` take any word, and so could be another program's.
    let has_target = line.command.is_some_and(|command| match &command.generates {
        Some(_) => line.name.starts_with("create "),
        None => names_type || (line.flags.has("--filename") && line.flags.operands.is_empty()),
    });
    has_target && line.flags.names().all(is_kubectl_flag)
}
