//! What the walk learns about some chosen lines: when each runs, and what it reads.

use std::collections::{BTreeMap, BTreeSet};

use super::term::{Spot, Term};
use super::{Condition, Knob, Test};

/// Values that one line is said to read.
const MOST_READS: usize = 32;

#[derive(Debug, Default)]
pub struct Watch(BTreeMap<Spot, Option<Reading>>);

#[derive(Clone, Debug)]
pub struct Reading {
    /// When the line runs, given that its own template or helper does.
    pub guard: Condition,
    /// Through variables and helpers too.
    pub knobs: BTreeSet<Knob>,
    /// The knobs that it tests in a way that we do not follow, each with the literal text of that test.
    pub opaque: BTreeSet<(Knob, Vec<String>)>,
}

impl Watch {
    pub fn of(spots: impl IntoIterator<Item = Spot>) -> Self {
        Self(spots.into_iter().map(|spot| (spot, None)).collect())
    }

    /// None if the walk never came to the line.
    pub fn reading(&self, spot: Spot) -> Option<&Reading> {
        self.0.get(&spot)?.as_ref()
    }

    pub(super) fn note_action(&mut self, spot: Spot, guard: &Condition, result: &Term) {
        if let Some(reading) = self.0.get_mut(&spot).map(|reading| Self::visit(reading, guard)) {
            result.add_knobs(&mut reading.knobs, MOST_READS);
            let Term::Boolean(condition) = result else { return };
            condition.for_each_test(&mut |knob, test| {
                if let Test::Opaque(literals) = test {
                    reading.opaque.insert((knob.clone(), literals.clone()));
                }
            });
        }
    }

    pub(super) fn note_text(&mut self, (file, first): Spot, guard: &Condition, text: &str) {
        if self.0.range((file, first)..(file + 1, 0)).next().is_none() {
            return;
        }
        for (line, _) in (first..).zip(text.split('\n')).filter(|(_, text)| !text.trim().is_empty()) {
            self.0.get_mut(&(file, line)).map(|reading| Self::visit(reading, guard));
        }
    }

    fn visit<'a>(reading: &'a mut Option<Reading>, guard: &Condition) -> &'a mut Reading {
        let reading =
            reading.get_or_insert(Reading { guard: guard.clone(), knobs: BTreeSet::new(), opaque: BTreeSet::new() });
        reading.guard = Condition::any([reading.guard.clone(), guard.clone()]);
        reading
    }
}
