//! When Helm renders a subchart, by the `condition` and `tags` of its dependency.

use serde_json::Value;

use super::{Condition, Test};
use crate::manifest::Json;
use crate::render::{Chart, Unit, ValuePath};

/// The condition under which a unit, and each chart above it, is enabled.
pub fn is_enabled(chart: &Chart, unit: &Unit) -> Condition {
    let parent = chart.units.iter().find(|parent| !unit.scope.0.is_empty() && parent.scope == unit.scope.parent());
    let Some(parent) = parent else { return Condition::ALWAYS };
    let lists = ["Chart.yaml", "requirements.yaml"].map(|file| chart.read(&format!("{}{file}", parent.folder)));
    let mut declared = lists.iter().flatten().flat_map(|list| list.items("/dependencies"));
    let own = declared.find(|entry| entry.text("/alias").or(entry.text("/name")) == Some(unit.scope.last()));
    is_enabled(chart, parent).and(&own.map_or(Condition::ALWAYS, |entry| switches(entry, &parent.scope)))
}

/// The first condition that is a boolean decides. Failing that, one true tag beats any number of false ones.
fn switches(dependency: &Value, scope: &ValuePath) -> Condition {
    let is = |path: &ValuePath, state: bool| Condition::of_value(path, Test::Equals(state.into()));
    let tags: Vec<_> = dependency.texts("/tags").map(|tag| ValuePath::parse("tags").child(tag)).collect();
    let any_tag_is = |state| Condition::any(tags.iter().map(|tag| is(tag, state)));
    let by_tags = Condition::any([any_tag_is(true), any_tag_is(false).negated()]);
    let conditions = dependency.text("/condition").into_iter().flat_map(|list| list.rsplit(','));
    conditions.map(|path| ValuePath::parse(path.trim())).fold(by_tags, |later, path| {
        let path = if path.0[0] == "global" { path } else { scope.join(&path) };
        is(&path, false).negated().and(&Condition::any([later, is(&path, true)]))
    })
}
