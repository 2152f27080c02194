//! What Go's and Sprig's template functions do to terms. One that is not here gives something derived.

use itertools::Itertools;
use serde_json::Value;

use super::comparisons::{exceeds, has, has_key, has_kind, matches, meets};
use super::condition::Condition;
use super::knob::{Knob, Test, plain};
use super::term::Term;
use crate::render::ValuePath;

/// Functions that leave their last argument the same, as far as any condition goes.
const TRANSPARENT: &str = "toString toYaml toYamlPretty toJson toRawJson fromYaml fromJson fromYamlArray \
    fromJsonArray deepCopy mustDeepCopy quote squote trim trimSuffix trimPrefix trunc lower indent nindent int int64 \
    float64 uniq mustUniq compact sortAlpha replace required atoi regexFind semver";

pub fn is_transparent(function: &str) -> bool {
    TRANSPARENT.split(' ').any(|name| name == function)
}

pub fn call<'a>(function: &str, mut args: Vec<Term<'a>>) -> Term<'a> {
    let boolean = Term::Boolean;
    match (function, &args[..]) {
        ("not" | "empty", [term]) => boolean(term.truthy().negated()),
        // Of a length, only whether it is 0 can be steered.
        ("len", [term]) => boolean(term.truthy()),
        ("and", _) => boolean(Condition::all(args.iter().map(Term::truthy))),
        ("or" | "coalesce", _) => Term::first_truthy(args),
        ("default", [fallback, term]) => Term::first_truthy(vec![term.clone(), fallback.clone()]),
        ("ternary", [then, otherwise, when]) => Term::choice(when.truthy(), then.clone(), otherwise.clone()),
        ("eq", [left, others @ ..]) => boolean(Condition::any(others.iter().map(|other| left.equals(other)))),
        ("ne", [left, right]) => boolean(left.equals(right).negated()),
        ("gt", [larger, smaller]) | ("lt", [smaller, larger]) => boolean(exceeds(larger, smaller)),
        ("le", [smaller, larger]) | ("ge", [larger, smaller]) => boolean(exceeds(smaller, larger).negated()),
        ("has" | "mustHas", [item, list]) => boolean(has(list, item)),
        ("hasKey", [map, key]) => boolean(has_key(map, key)),
        ("kindIs" | "typeIs", [Term::Literal(Value::String(kind)), term]) => boolean(has_kind(term, kind)),
        ("semverCompare", [constraint, version]) => boolean(meets(version, constraint)),
        ("contains" | "hasPrefix" | "hasSuffix" | "regexMatch" | "mustRegexMatch", [part, text]) => {
            boolean(matches(function, part, text))
        }
        ("index" | "get", [map, keys @ ..]) => fields(map, keys),
        ("dig", [keys @ .., Term::Literal(Value::Bool(fallback)), map]) => {
            let differs = fields(map, keys).equals(&Term::Literal((!fallback).into()));
            boolean(if *fallback { differs.negated() } else { differs })
        }
        ("dig", [keys @ .., fallback, map]) => {
            let found = fields(map, keys);
            let is_absent = |term: &Term| match term {
                Term::Value(path) => Condition::of_value(path, Test::Equals(Value::Null)),
                other => Condition::Fixed(other.constant() == Some(Value::Null)),
            };
            Term::choice(found.whether(&is_absent), fallback.clone(), found)
        }
        ("dict", _) => {
            Term::dict(args.into_iter().tuples().filter_map(|(key, term)| Some((plain(&key.constant()?), term))))
        }
        ("list" | "tuple", _) => Term::group(Term::List, args),
        ("first", [list]) => fields(list, &[Term::Literal(0.into())]),
        ("append" | "mustAppend" | "prepend", [list, item]) => {
            in_sequence([list.clone(), Term::group(Term::List, vec![item.clone()])])
        }
        ("concat", _) => in_sequence(args),
        ("merge" | "mustMerge", _) => Term::group(Term::Merged, args),
        ("mergeOverwrite" | "mustMergeOverwrite", _) => Term::group(Term::Merged, args.into_iter().rev().collect()),
        ("omit" | "pick", [_, ..]) => args.swap_remove(0),
        ("print", [_]) => args.swap_remove(0),
        ("printf", [format, rest @ ..]) => format_constants(format, rest).unwrap_or_else(|| derived(args)),
        ("fail", _) => Term::Failure,
        ("sha256sum" | "sha1sum", _) => Term::Unknown,
        ("lookup", _) => {
            Term::choice(Condition::of(Knob::LookupsFound, Test::Truthy), Term::Found, Term::Literal(Value::Null))
        }
        ("regexReplaceAll", [_, version @ (Term::KubeVersion | Term::KubeMinor), _]) => version.clone(),
        // Text that a variant sets has no separator in it, so it is the only item.
        ("splitList", [_, text]) => text.map(&mut |text| match text {
            Term::Value(_) | Term::Namespace(_) => Term::group(Term::List, vec![text.clone()]),
            other => derived(vec![other.clone()]),
        }),
        (_, [.., last]) if is_transparent(function) => last.clone(),
        _ => derived(args),
    }
}

fn derived(args: Vec<Term>) -> Term {
    Term::group(Term::Derived, args)
}

fn in_sequence<'a>(terms: impl IntoIterator<Item = Term<'a>>) -> Term<'a> {
    Term::parts(terms.into_iter().map(|term| (Condition::ALWAYS, term)))
}

fn fields<'a>(map: &Term<'a>, keys: &[Term<'a>]) -> Term<'a> {
    keys.iter().fold(map.clone(), |inner, key| {
        key.map(&mut |key| match (&inner, key.constant()) {
            (Term::List(items), Some(Value::Number(index))) => {
                index.as_u64().and_then(|index| items.members.get(index as usize)).cloned().unwrap_or(Term::Unknown)
            }
            (_, Some(Value::String(key))) if !key.is_empty() => inner.field(&key),
            (_, Some(Value::Number(_))) => inner.field(ValuePath::ITEM),
            _ => Term::Unknown,
        })
    })
}

/// Helpers are often called by a name that `printf` puts together.
fn format_constants<'a>(format: &Term, args: &[Term]) -> Option<Term<'a>> {
    let format = plain(&format.constant()?);
    let args: Vec<String> = args.iter().map(|arg| Some(plain(&arg.constant()?))).collect::<Option<_>>()?;
    let text: String = format.split("%s").interleave(args.iter().map(String::as_str)).collect();
    (text.len() < 256 && !text.contains('%')).then(|| Term::Literal(text.into()))
}

/// `required` accepts false, 0 and an empty list.
pub fn is_unset(term: &Term) -> Condition {
    let is_set = term.whether(&|term| match term {
        Term::Value(path) => Condition::of_value(path, Test::Unset).negated(),
        Term::Literal(value) => Condition::Fixed(!Test::Unset.passes(value)),
        Term::Boolean(_) | Term::List(_) | Term::Dict(_) => Condition::ALWAYS,
        other => other.truthy(),
    });
    is_set.negated()
}
