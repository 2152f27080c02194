//! One set of values to render with, and few words for many of them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::render::Overlay;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Declared,
    /// The chart's defaults beside its `ci/` files, which may be what makes it render.
    Defaults,
    Explored,
    /// Explored with a name or namespace that we made up, or with RBAC left to the user.
    Probe,
}

impl Provenance {
    pub fn is_explored(self) -> bool {
        matches!(self, Self::Explored | Self::Probe)
    }
}

/// What exploration put into a variant without knowing that the chart's users could.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guesses {
    /// Placeholders, and words from a comment. They may be invalid where the chart puts them.
    pub words: Vec<String>,
    /// A list or map is filled with an entry of ours, which may lack what a user's would have.
    pub entries: bool,
    pub cluster: Option<ClusterGuess>,
}

/// What is made up about the cluster, the least likely last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClusterGuess {
    /// It has the objects that the chart looks up, as it does once the release itself has made them.
    HasObjects,
    /// It is older than any that is still run, or serves a built-in API that has been removed.
    Outdated,
    /// It lacks a built-in API of its version.
    LacksApi,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub overlay: Overlay,
    /// The state of each axis, for a row of a declared matrix.
    pub axes: Vec<(String, String)>,
    pub provenance: Provenance,
    pub guesses: Guesses,
}

impl Variant {
    pub fn new(name: impl Into<String>, overlay: Overlay, provenance: Provenance) -> Self {
        Self { name: name.into(), overlay, axes: Vec::new(), provenance, guesses: Guesses::default() }
    }
}

/// Names `some` among `all` by the axis states that single them out ("gpu≠off"), or failing that by name.
pub fn short_form(some: &[&Variant], all: &[&Variant]) -> String {
    if some.len() == all.len() {
        return "all".to_owned();
    }
    let (rows, singles): (Vec<&Variant>, Vec<&Variant>) = some.iter().partition(|variant| !variant.axes.is_empty());
    let all_rows = all.iter().copied().filter(|variant| !variant.axes.is_empty()).collect_vec();
    let by_name = |variants: &[&Variant]| variants.iter().map(|variant| variant.name.clone()).collect_vec();
    let described = by_axes(&rows, &all_rows).map_or_else(|| by_name(&rows), |words| vec![words]);
    text::short_list(described.into_iter().chain(by_name(&singles)), 2)
}

fn states<'a>(rows: &[&'a Variant]) -> BTreeMap<&'a str, Vec<&'a str>> {
    let pairs = rows.iter().flat_map(|row| &row.axes).unique().map(|(axis, state)| (axis.as_str(), state.as_str()));
    pairs.into_group_map().into_iter().collect()
}

fn by_axes(some: &[&Variant], all: &[&Variant]) -> Option<String> {
    let (mut wanted, possible) = (states(some), states(all));
    let selects_exactly = |wanted: &BTreeMap<&str, Vec<&str>>| {
        let fits = |row: &&&Variant| {
            row.axes.iter().all(|(axis, state)| wanted.get(&**axis).is_none_or(|s| s.contains(&&**state)))
        };
        all.iter().filter(fits).count() == some.len()
    };
    if some.is_empty() || !selects_exactly(&wanted) {
        return None;
    }
    for axis in possible.keys().rev() {
        let mut fewer = wanted.clone();
        fewer.remove(axis);
        if selects_exactly(&fewer) {
            wanted = fewer;
        }
    }
    let phrase =
        |(axis, states): (&&str, &Vec<&str>)| match possible[axis].iter().filter(|s| !states.contains(s)).collect_vec()
            [..]
        {
            [other] if states.len() > 1 => format!("{axis}≠{other}"),
            _ => format!("{axis}={}", states.join("|")),
        };
    Some(if wanted.is_empty() { "every row of the matrix".to_owned() } else { wanted.iter().map(phrase).join(", ") })
}
