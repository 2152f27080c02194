//! The values that take excess away, as a commented values file.

use itertools::Itertools;
use serde_json::Value;

use super::{layout, wording};
use crate::analysis::{Completeness, ReleaseAnalysis};
use crate::audit::trials::Trial;
use crate::manifest::{Json, ObjectRef, yaml};
use crate::matrix::user_managed::is_about_scope;
use crate::render::ValuePath;
use crate::suggest::harden::{Hardening, distinct};
use crate::text;

const WIDTH: u16 = 110;

fn comment(words: &str, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    layout::wrap(words, &format!("{indent}# "), &format!("{indent}#   "), WIDTH)
}

pub fn values_file(Hardening { before, after, values }: &Hardening, analysis: &ReleaseAnalysis) -> String {
    if values.is_empty() {
        let outcome =
            format!("No value that exploration tried takes excess away without harm. The chart has {}.", tally(before));
        return comment(&outcome, 0) + "{}\n";
    }
    let mut out = comment(&format!("These values take the chart from {} to {}.", tally(before), tally(after)), 0);
    out += &comment("A render with all of them shows no new 403, and keeps the main workload.", 0);
    let unknown =
        analysis.accounts.values().filter(|it| !it.usages.is_empty() && it.completeness() != Completeness::Complete);
    let unknown = text::short_list(unknown.map(|identity| &identity.account), 3);
    if !unknown.is_empty() {
        out += &comment(
            &format!("Not all the needs of {unknown} are known, so check that you use nothing that these turn off."),
            0,
        );
    }
    let mut open: &[String] = &[];
    for (path, value, without) in values {
        let Some((key, parents)) = path.0.split_last() else { continue };
        let shared = open.iter().zip(parents).take_while(|(a, b)| a == b).count();
        out += if shared == 0 { "\n" } else { "" };
        for (depth, parent) in parents.iter().enumerate().skip(shared) {
            out += &format!("{}{}:\n", "  ".repeat(depth), yaml::scalar(parent));
        }
        out.extend(effects(path, value, without.as_ref(), after).iter().map(|effect| comment(effect, parents.len())));
        let written = value.as_str().map_or(value.to_string(), yaml::scalar);
        out += &format!("{}{}: {}\n", "  ".repeat(parents.len()), yaml::scalar(key), text::one_line(&written));
        open = parents;
    }
    out
}

/// "2 critical and 1 high grant".
fn tally(trial: &Trial) -> String {
    let counts = distinct(trial).into_iter().map(|it| it.severity()).dedup_with_count().collect_vec();
    let list = text::and_list(counts.iter().map(|(count, severity)| format!("{count} {severity}")));
    match counts[..] {
        [] => "no dangerous grant".to_owned(),
        [(1, _)] => format!("{list} grant"),
        _ => format!("{list} grants"),
    }
}

/// What one value does on top of the others.
fn effects(path: &ValuePath, value: &Value, without: Option<&Trial>, with: &Trial) -> Vec<String> {
    let Some((without, (before, after))) =
        without.and_then(|it| Some((it, it.run.analysis().zip(with.run.analysis())?)))
    else {
        return vec!["The other values need this one.".to_owned()];
    };
    let removed = distinct(without).into_iter().filter(|it| !with.has(&it.key));
    let mut lines = removed
        .map(|it| {
            format!(
                "Removes from {}: {} ({}).",
                it.finding.subject,
                wording::of(&it.finding, before).label,
                it.severity()
            )
        })
        .collect_vec();
    let only_in = |one: &ReleaseAnalysis, other: &ReleaseAnalysis| -> Vec<ObjectRef> {
        let ids = one.release.objects.iter().map(|object| &object.id);
        ids.filter(|id| other.release.get(id).is_none()).cloned().collect()
    };
    let stopped = before
        .release
        .workloads()
        .map(|it| it.object.id.clone())
        .filter(|id| after.release.get(id).is_none())
        .collect_vec();
    lines.extend((!stopped.is_empty()).then(|| format!("Also turns off {}.", text::short_list(stopped, 3))));
    let added = only_in(after, before).into_iter().filter_map(|id| after.release.get(&id));
    let groups = added
        .map(|object| object.resource.group.as_str())
        .filter(|group| !crate::manifest::Catalog::is_built_in_group(group));
    let groups = text::and_list(groups.unique());
    lines.extend((!groups.is_empty()).then(|| format!("The cluster must then serve {groups}.")));
    let names_namespace = is_about_scope(path) && !value.all_texts().is_empty();
    lines.extend(names_namespace.then(|| "Name the namespaces that the program is to serve.".to_owned()));
    lines
}
