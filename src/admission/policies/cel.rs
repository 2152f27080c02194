//! The part of CEL in which guards are written: logic over who asks, for what, and where. The rest is unknown.

use std::cell::Cell;

use serde_json::Value;

use super::AdmissionRequest;
use super::scope::{all, any};
use crate::manifest::Json;

/// The most subexpressions that are looked at, which also ends variables that refer to themselves.
const STEPS: usize = 200;

pub(super) fn holds(expression: &str, variables: &[Value], request: &AdmissionRequest) -> Option<bool> {
    Evaluator { variables, request: Some(request), steps: Cell::new(STEPS) }.truth(expression, None)
}

/// The string that an expression gives for every request.
pub(super) fn constant(expression: &str, variables: &[Value]) -> Option<String> {
    let value = Evaluator { variables, request: None, steps: Cell::new(STEPS) }.value(expression, None)?;
    value.as_str().map(str::to_owned)
}

/// The arguments of a call, given the text after its opening parenthesis.
pub(super) fn arguments(after_parenthesis: &str) -> Vec<&str> {
    split(split(after_parenthesis, ")")[0], ",")
}

/// The variable of an enclosing `exists` or `all`, with its value.
type Bound<'a> = Option<(&'a str, &'a Value)>;

struct Evaluator<'a> {
    variables: &'a [Value],
    request: Option<&'a AdmissionRequest>,
    steps: Cell<usize>,
}

impl Evaluator<'_> {
    fn truth(&self, expression: &str, bound: Bound) -> Option<bool> {
        self.value(expression, bound)?.as_bool()
    }

    fn value(&self, expression: &str, bound: Bound) -> Option<Value> {
        self.steps.set(self.steps.get().checked_sub(1)?);
        let expression = expression.trim();
        let (value, truth) = (|part: &str| self.value(part, bound), |part: &str| self.truth(part, bound));
        let operators = [" ? ", "||", "&&", "==", "!=", " in "].into_iter();
        let Some((operator, parts)) =
            operators.map(|op| (op, split(expression, op))).find(|(_, parts)| parts.len() > 1)
        else {
            return self.operand(expression, bound);
        };
        let answer = match (operator, &parts[..]) {
            (" ? ", [condition, branches]) => return value(split(branches, ":").get(usize::from(!truth(condition)?))?),
            ("||", _) => any(parts.into_iter().map(truth))?,
            ("&&", _) => all(parts.into_iter().map(truth))?,
            ("==", [left, right]) => value(left)? == value(right)?,
            ("!=", [left, right]) => value(left)? != value(right)?,
            (" in ", [item, list]) => value(list)?.as_array()?.contains(&value(item)?),
            _ => return None,
        };
        Some(answer.into())
    }

    fn operand(&self, text: &str, bound: Bound) -> Option<Value> {
        let inside = |open: &str, close: &str| {
            let rest = text.strip_prefix(open)?;
            rest.strip_suffix(close)
                .filter(|inner| Some(inner.len()) == split(rest, close).first().map(|part| part.len()))
        };
        let quoted =
            |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains([quote, '\\']));
        if let Some(negated) = text.strip_prefix('!') {
            Some((!self.truth(negated, bound)?).into())
        } else if let Some(inner) = inside("(", ")") {
            self.value(inner, bound)
        } else if let Some(items) = inside("[", "]") {
            split(items, ",")
                .into_iter()
                .filter(|item| !item.trim().is_empty())
                .map(|item| self.value(item, bound))
                .collect()
        } else if let Some(literal) = quoted('\'').or(quoted('"')) {
            Some(literal.into())
        } else if let Ok(literal) = text.parse::<bool>() {
            Some(literal.into())
        } else if text.ends_with(')') {
            self.method(text, bound).map(Value::from)
        } else if let Some(name) = text.strip_prefix("variables.") {
            self.value(self.variables.iter().find(|variable| variable["name"] == name)?.text("/expression")?, None)
        } else {
            bound
                .filter(|(name, _)| *name == text)
                .map(|(_, value)| value.clone())
                .or_else(|| self.request?.lookup(text))
        }
    }

    fn method(&self, text: &str, bound: Bound) -> Option<bool> {
        let call = split(text, ".").pop()?;
        let receiver = self.value(text.strip_suffix(call)?.strip_suffix('.')?, bound)?;
        let (name, rest) = call.split_once('(')?;
        match (name, &arguments(rest)[..]) {
            ("exists" | "all", [variable, test]) => {
                let answers = receiver.as_array()?.iter().map(|item| self.truth(test, Some((variable.trim(), item))));
                if name == "all" { all(answers) } else { any(answers) }
            }
            ("startsWith", [part]) => Some(receiver.as_str()?.starts_with(self.value(part, bound)?.as_str()?)),
            ("endsWith", [part]) => Some(receiver.as_str()?.ends_with(self.value(part, bound)?.as_str()?)),
            ("contains", [part]) => Some(receiver.as_str()?.contains(self.value(part, bound)?.as_str()?)),
            _ => None,
        }
    }
}

/// Splits at each separator that is outside quotes and brackets. There is always one part.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, 0_usize, None, false);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            _ if std::mem::take(&mut is_escaped) || at < start => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = (c != open).then_some(open),
            _ if depth == 0 && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            (_, '\'' | '"') => quote = Some(c),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn answers_what_the_request_decides_and_nothing_else() {
        let variables =
            [json!({"name": "admins", "expression": "['a', 'b']"}), json!({"name": "x", "expression": "variables.x"})];
        for (expression, expected) in [
            ("request.operation == 'CREATE' && !(request.userInfo.username in variables.admins)", Some(true)),
            ("request.userInfo.groups.exists(g, g.startsWith(\"system:\"))", Some(true)),
            ("'a || b' in request.userInfo.groups", Some(false)),
            ("(request.operation == 'DELETE' ? oldObject.metadata.name : 'x') == 'x'", Some(true)),
            ("object.data.size() > 3 && false", Some(false)),
            ("object.data.size() > 3 || false", None),
            ("(true) == (false)", Some(false)),
            ("variables.x", None),
            ("((é'", None),
        ] {
            assert_eq!(holds(expression, &variables, &AdmissionRequest::any_pod()), expected, "{expression}");
        }
    }
}
