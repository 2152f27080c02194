//! The template functions that test a term, as conditions.

use std::collections::BTreeSet;

use serde_json::Value;

use super::condition::Condition;
use super::knob::{Knob, Pattern, Test, plain};
use super::term::Term;

pub fn has(list: &Term, item: &Term) -> Condition {
    list.whether(&|list| match list {
        Term::List(items) => Condition::any(items.members.iter().map(|member| item.equals(member))),
        _ => item.whether(&|item| match (list, item.constant()) {
            (Term::Value(path), Some(literal)) => Condition::of_value(path, Test::Has(literal)),
            (Term::ApiVersions, Some(Value::String(version))) => Condition::of(Knob::Api(version), Test::Truthy),
            _ => Term::opaque(&[list, item]),
        }),
    })
}

pub fn has_key(map: &Term, key: &Term) -> Condition {
    map.whether(&|map| match (map, key.constant()) {
        (Term::Dict(entries), Some(key)) if entries.contains_key(&plain(&key)) => Condition::ALWAYS,
        (Term::Dict(_) | Term::Literal(Value::Null), Some(_)) => Condition::Fixed(false),
        (Term::Value(path), Some(key)) => {
            Condition::of_value(&path.child(&plain(&key)), Test::Equals(Value::Null)).negated()
        }
        _ => Term::opaque(&[map, key]),
    })
}

/// `kind` is as `kindIs` or `typeIs` names it.
pub fn has_kind(term: &Term, kind: &str) -> Condition {
    match kind {
        "bool" => Condition::any([true, false].map(|flag| term.equals(&Term::Literal(flag.into())))),
        "[]interface {}" => has_kind(term, "slice"),
        "map[string]interface {}" => has_kind(term, "map"),
        "invalid" | "string" | "slice" | "map" => term.passes(&Test::Kind(kind.to_owned())),
        _ => Term::opaque(&[term]),
    }
}

pub fn meets(version: &Term, constraint: &Term) -> Condition {
    let Some(constraint) = constraint.constant() else { return Term::opaque(&[version, constraint]) };
    let test = Test::Version(plain(&constraint));
    version.whether(&|version| {
        let mut knobs = BTreeSet::new();
        version.add_knobs(&mut knobs, 2);
        match (version, version.constant()) {
            // Charts rebuild the cluster's version from its parts, to get rid of a vendor's suffix.
            (Term::Derived(_), _) if knobs.iter().eq([&Knob::KubeVersion]) => Term::KubeVersion.passes(&test),
            (_, Some(constant)) if Test::Version("*".into()).passes(&constant) => {
                Condition::Fixed(test.passes(&constant))
            }
            _ => version.passes(&test),
        }
    })
}

/// `function` is `contains`, `hasPrefix`, `hasSuffix`, or one that takes a regular expression.
pub fn matches(function: &str, part: &Term, text: &Term) -> Condition {
    let pattern = part.constant().and_then(|part| {
        let part = plain(&part);
        match function {
            "contains" => Pattern::new(&regex::escape(&part), &part),
            "hasPrefix" => Pattern::new(&format!("^{}", regex::escape(&part)), &format!("{part}example")),
            "hasSuffix" => Pattern::new(&format!("{}$", regex::escape(&part)), &format!("example{part}")),
            _ => {
                let first = part.split('|').next().unwrap_or_default();
                let sample: String = first.chars().filter(|c| c.is_alphanumeric() || *c == '-').collect();
                Pattern::new(&part.replace(r"\\", r"\"), &sample)
            }
        }
    });
    pattern.map_or_else(|| Term::opaque(&[part, text]), |pattern| text.passes(&Test::Matches(pattern)))
}

pub fn exceeds(larger: &Term, smaller: &Term) -> Condition {
    let number = |term: &Term| Some(plain(&term.constant()?).parse::<f64>().ok()? as i64);
    match (number(larger), number(smaller)) {
        (_, Some(bound)) => {
            larger.whether(&|term| number(term).map_or_else(|| above(term, bound), |n| Condition::Fixed(n > bound)))
        }
        (Some(bound), _) => exceeds(smaller, &Term::Literal(bound.saturating_sub(1).into())).negated(),
        _ => Term::opaque(&[larger, smaller]),
    }
}

fn above(term: &Term, bound: i64) -> Condition {
    match term {
        Term::KubeMinor => {
            Condition::of(Knob::KubeVersion, Test::Version(format!(">=1.{}.0", bound.saturating_add(1))))
        }
        // This also reads `gt (len .list) 0`.
        _ if bound == 0 => term.truthy(),
        Term::Value(path) => Condition::of_value(path, Test::Above(bound)),
        // `len` gives whether its argument is empty.
        Term::Boolean(Condition::Is(atom)) if atom.test == Test::Truthy && bound > 0 => {
            Condition::of(atom.knob.clone(), Test::Longer(bound as usize))
        }
        _ => Term::opaque(&[term]),
    }
}
