//! What a variant can set, and the tests that templates make of it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::render::{self, ValuePath, Values};
use crate::text;

static VERSION: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-[\w.]+)?"));

/// Something that a variant can set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Knob {
    Value(ValuePath),
    /// An entry of `.Capabilities.APIVersions`, whose state is true or false.
    Api(String),
    /// `.Release.IsUpgrade`.
    Upgrade,
    /// Whether each `lookup` finds an object.
    LookupsFound,
    KubeVersion,
    /// The release's name.
    Release,
    /// The release's namespace.
    Namespace,
}

impl Knob {
    pub fn path(&self) -> Option<&ValuePath> {
        if let Self::Value(path) = self { Some(path) } else { None }
    }
}

impl fmt::Display for Knob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(path) => f.write_str(&path.to_string().replace(r".\[]", ValuePath::ITEM)),
            Self::Api(version) => version.fmt(f),
            Self::Upgrade => f.write_str(".Release.IsUpgrade"),
            Self::LookupsFound => f.write_str("lookup"),
            Self::KubeVersion => f.write_str(".Capabilities.KubeVersion"),
            Self::Release => f.write_str(".Release.Name"),
            Self::Namespace => f.write_str(".Release.Namespace"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Truthy,
    /// Absent or empty text, which is what `required` refuses.
    Unset,
    Equals(Value),
    /// The list has this item.
    Has(Value),
    Above(i64),
    /// The list has more items than this.
    Longer(usize),
    /// The version meets this `semverCompare` constraint.
    Version(String),
    Matches(Pattern),
    /// The value has this Go kind, such as `slice`.
    Kind(String),
    /// A test that we do not follow, with the literal text that it uses. Its outcome is unknown.
    Opaque(Vec<String>),
}

impl Test {
    pub fn passes(&self, state: &Value) -> bool {
        // Templates compare `toString .x` with "true" as often as `.x` with true.
        let same = |a: &Value, b: &Value| a == b || (!a.is_null() && plain(a) == plain(b));
        match self {
            Self::Truthy | Self::Opaque(_) => Values::is_truthy(state),
            Self::Unset => state.as_str().map_or(state.is_null(), str::is_empty),
            Self::Equals(literal) => same(state, literal),
            Self::Has(item) => state.as_array().is_some_and(|items| items.iter().any(|other| same(other, item))),
            Self::Above(bound) => plain(state).parse::<f64>().is_ok_and(|number| number > *bound as f64),
            Self::Longer(bound) => state.as_array().is_some_and(|items| items.len() > *bound),
            Self::Version(constraint) => render::satisfies(constraint, &plain(state)),
            Self::Matches(pattern) => !state.is_null() && pattern.regex.is_match(&plain(state)),
            Self::Kind(kind) => kind == go_kind(state),
        }
    }

    /// The versions at which a constraint may start or stop to hold.
    pub fn versions(&self) -> Vec<String> {
        let Self::Version(constraint) = self else { return Vec::new() };
        let around = |found: regex::Captures| {
            let [major, minor, patch] = [1, 2, 3].map(|at| found.get(at).map_or(Ok(0), |n| n.as_str().parse::<u32>()));
            let (major, minor, patch) = (major.ok()?, minor.ok()?, patch.ok()?);
            let below = minor.checked_sub(1).map_or((major.saturating_sub(1), 0, 0), |minor| (major, minor, 0));
            Some([(major, minor, patch), below, (major, minor.saturating_add(1), 0)])
        };
        let near = VERSION.captures_iter(constraint).filter_map(around).flatten();
        near.map(|(major, minor, patch)| format!("{major}.{minor}.{patch}")).collect()
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Opaque(_))
    }
}

fn go_kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "invalid",
        Value::Bool(_) => "bool",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "slice",
        Value::Object(_) => "map",
    }
}

/// A value as a template prints it.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A regular expression, with some text that is likely to match it.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    pub sample: String,
}

impl Pattern {
    pub fn new(regex: &str, sample: &str) -> Option<Self> {
        Some(Self { regex: Regex::new(regex).ok()?, sample: sample.to_owned() })
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.regex.as_str() == other.regex.as_str()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.regex.as_str().hash(state);
    }
}
