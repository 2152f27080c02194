//! Follows flags, environment variables and arguments.

use itertools::Itertools;

use super::Machine;
use super::foreign::Operands;
use super::value::{Value, Values};
use crate::needs::go::library::SettingFact;

impl<'a> Machine<'a> {
    pub fn setting(&mut self, fact: &SettingFact, operands: &Operands<'a>) -> Values<'a> {
        let name = match &fact.name {
            Some(name) => operands.optional(Some(name)).texts().exactly_one().ok(),
            None => Some(""),
        };
        let values = name.map_or(Values::unknown(), |name| {
            let entry = self.memory.settings.entry((fact.source, name));
            let index = entry.index();
            entry.or_default();
            if fact.default.is_some() && self.pass.is_last {
                self.note_default(index, &operands.optional(fact.default.as_ref()));
            }
            Value::Setting(index).into()
        });
        if let Some(place) = fact.into.and_then(|at| operands.call?.arguments.get(at)) {
            self.assign(place, values.clone());
        }
        values
    }

    /// A flag that two commands declare with different defaults has none that we can rely on.
    fn note_default(&mut self, setting: usize, values: &Values<'a>) {
        let (default, known) = (default_of(setting, values), &mut self.memory.settings[setting]);
        let is_first = self.pass.declared_settings.insert(setting);
        *known = default.filter(|_| is_first || *known == default);
    }
}

/// `BoolVar(&o.Watch, "watch", o.Watch, "")` takes its default from the variable that it fills.
fn default_of<'a>(setting: usize, values: &Values<'a>) -> Option<&'a str> {
    let is_own = values.has(Value::Setting(setting));
    match values.only(|value| !is_own || ![Value::Setting(setting), Value::Unknown].contains(&value)).as_slice() {
        [Value::Bool(value)] => Some(if *value { "true" } else { "false" }),
        [Value::Text(text)] => Some(text),
        [] if is_own => Some(""),
        _ => None,
    }
}
