//! Decides which way a condition goes, or which flag decides it.

use itertools::Itertools;

use super::Machine;
use super::value::{Value, Values};
use crate::needs::go::behaviour::{Guard, Node};
use crate::needs::go::syntax::{Expression, Operator};

/// Where control goes if a condition holds, and if it does not. None is nowhere.
#[derive(Clone, Copy)]
pub struct Branches {
    pub yes: Option<Node>,
    pub no: Option<Node>,
}

impl Branches {
    const NOWHERE: Self = Self { yes: None, no: None };

    fn swapped(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

impl<'a> Machine<'a> {
    pub fn condition(&mut self, condition: &'a Expression) -> Branches {
        match condition {
            Expression::Not(inner) => self.condition(inner).swapped(),
            Expression::Binary(Operator::And, left, right) => {
                let left = self.condition(left);
                let right = self.condition_from(left.yes, right);
                Branches { yes: right.yes, no: self.either(left.no, right.no) }
            }
            Expression::Binary(Operator::Or, left, right) => {
                let left = self.condition(left);
                let right = self.condition_from(left.no, right);
                Branches { yes: self.either(left.yes, right.yes), no: right.no }
            }
            _ => {
                let values = self.evaluate(condition);
                self.branches_on(&values)
            }
        }
    }

    fn condition_from(&mut self, start: Option<Node>, condition: &'a Expression) -> Branches {
        start.map_or(Branches::NOWHERE, |start| self.at(start, |machine| machine.condition(condition)))
    }

    pub fn branches_on(&mut self, values: &Values<'a>) -> Branches {
        let here = Some(self.frame.here);
        match (values.as_slice(), sole_test(values)) {
            ([Value::Bool(holds)], _) => Branches { yes: here.filter(|_| *holds), no: here.filter(|_| !holds) },
            (_, Some((setting, value, holds))) => {
                let guard = |holds| Guard::Setting { setting, value: value.map(str::to_owned), holds };
                Branches { yes: Some(self.guarded(guard(holds))), no: Some(self.guarded(guard(!holds))) }
            }
            _ => Branches { yes: here, no: here },
        }
    }

    /// A node that is reached if one of two is.
    pub fn either(&mut self, one: Option<Node>, other: Option<Node>) -> Option<Node> {
        let (Some(first), Some(second)) = (one, other) else { return one.or(other) };
        if first == second {
            return one;
        }
        let both = self.node();
        self.link(first, both, None);
        self.link(second, both, None);
        Some(both)
    }

    pub fn binary(&mut self, operator: Operator, left: &'a Expression, right: &'a Expression) -> Values<'a> {
        let is_nil = matches!(right, Expression::Nil) && self.is_never_set(left);
        let left = if is_nil { Value::Nil.into() } else { self.evaluate(left) };
        let deciding = Value::Bool(operator == Operator::Or);
        if matches!(operator, Operator::And | Operator::Or) && left.as_slice() == [deciding] {
            return left;
        }
        let right = self.evaluate(right);
        match operator {
            Operator::Equal => Self::equality(&left, &right),
            Operator::NotEqual => Self::negation(&Self::equality(&left, &right)),
            _ if matches!(left.as_slice(), [Value::Bool(_)]) => right,
            _ => Values::unknown(),
        }
    }

    pub fn equality(left: &Values<'a>, right: &Values<'a>) -> Values<'a> {
        let setting = left.iter().filter(|value| matches!(value, Value::Setting(_))).exactly_one().ok();
        match (left.as_slice(), right.as_slice(), setting.filter(|_| !left.has(Value::Overwritten))) {
            ([Value::Nil], [Value::Nil], _) => Value::Bool(true),
            ([Value::Text(one)], [Value::Text(other)], _) => Value::Bool(one == other),
            ([Value::Bool(one)], [Value::Bool(other)], _) => Value::Bool(one == other),
            // The length of a setting.
            ([Value::Test(setting, Some(""), false)], [Value::Text("0")], _) => Value::Test(*setting, Some(""), true),
            (_, [Value::Text(text)], Some(Value::Setting(setting))) if !left.has(Value::Text(text)) => {
                Value::Test(setting, Some(text), true)
            }
            (_, [Value::Bool(holds)], Some(Value::Setting(setting))) => Value::Test(setting, None, *holds),
            _ => Value::Unknown,
        }
        .into()
    }

    pub fn negation(values: &Values<'a>) -> Values<'a> {
        match (values.as_slice(), sole_test(values)) {
            ([Value::Bool(holds)], _) => Value::Bool(!holds),
            (_, Some((setting, value, holds))) => Value::Test(setting, value, !holds),
            _ => Value::Unknown,
        }
        .into()
    }
}

/// The length of a setting stands for the test that it is not empty.
pub fn length<'a>(values: &Values<'a>) -> Values<'a> {
    match values.only(|value| !matches!(value, Value::Unknown | Value::Nil | Value::Text(""))).as_slice() {
        [Value::Setting(setting)] => Value::Test(*setting, Some(""), false).into(),
        _ => Values::unknown(),
    }
}

/// The one setting that can make these values true.
fn sole_test<'a>(values: &Values<'a>) -> Option<(usize, Option<&'a str>, bool)> {
    let deciding = values.iter().filter(|value| !matches!(value, Value::Unknown | Value::Nil | Value::Bool(false)));
    match deciding.exactly_one().ok()? {
        Value::Setting(setting) => Some((setting, None, true)),
        Value::Test(setting, value, holds) => Some((setting, value, holds)),
        _ => None,
    }
}
