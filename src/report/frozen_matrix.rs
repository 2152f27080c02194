//! The variants that exploration finds, as a config to keep.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::audit::{Audit, Job};
use crate::finding::Severity;
use crate::input::config::FILE_NAME;
use crate::manifest::{Object, Release, yaml};
use crate::matrix::Provenance;
use crate::render::{Overlay, Renderer, ValuePath};
use crate::report::layout;
use crate::survey::Run;
use crate::text;

pub fn config(job: &Job, renderer: &Renderer, audit: &Audit) -> String {
    let options = &renderer.options;
    let user = Overlay { files: options.user.files.clone(), sets: options.user.sets.clone(), ..Overlay::default() };
    let base =
        job.declared.base.with(&Overlay { api_versions: options.api_versions.iter().cloned().collect(), ..user });
    let mut out = format!(
        "# The matrix that helm-rbac found by exploring {}. Keep this as {FILE_NAME} in the chart.\n\
         # `--matrix declared` renders these variants and no others; the default explores further.\n\
         # Only the matrix is here: copy any other keys from a config that this replaces.\n\
         version: 1\nrelease: {}\nnamespace: {}\nkubeVersion: {}\n",
        text::one_line(&renderer.chart.name),
        yaml::scalar(&options.release),
        yaml::scalar(&options.namespace),
        yaml::scalar(&options.kube_version),
    );
    if base.size() > 0 {
        out += &format!("\n# Under every variant.\nbase:\n{}", overlay(&base, renderer, audit, "  "));
    }
    out += "\nmatrix:\n  variants:\n";
    // A made-up name is worth keeping only where nothing else shows a fault.
    let faults = audit.findings.iter().filter(|merged| merged.severity() >= Severity::Medium);
    let telling: HashSet<usize> = faults.map(|merged| merged.lead().run).collect();
    let is_kept = |(index, run): &(usize, &Run)| run.variant.provenance != Provenance::Probe || telling.contains(index);
    let kept = audit.survey.runs.iter().enumerate().filter(is_kept);
    let kept = kept.filter_map(|(_, run)| Some((&run.variant, &run.analysis()?.release))).collect_vec();
    for (index, (variant, release)) in kept.iter().enumerate().unique_by(|(_, (variant, _))| &variant.name) {
        let comment = if index == 0 {
            "The variant that the others are compared with.".to_owned()
        } else {
            effect(kept[0].1, release)
        };
        out += &layout::wrap(&comment, "    # ", "    # ", 120);
        let values = overlay(&variant.overlay.without(&job.declared.base), renderer, audit, "      ");
        out += &format!("    {}:{}\n{values}", yaml::scalar(&variant.name), if values.is_empty() { " {}" } else { "" });
    }
    out
}

/// What may be secret, or lies outside the chart, becomes a comment that asks for it.
fn overlay(overlay: &Overlay, renderer: &Renderer, audit: &Audit, indent: &str) -> String {
    let folder = renderer.chart.display("");
    let is_inside = |label: &&String| label.strip_prefix(&folder).is_some_and(|path| renderer.chart.has_file(path));
    let (inside, outside): (Vec<_>, Vec<_>) = overlay.files.iter().map(|file| &file.label).partition(is_inside);
    let (plain, secret): (Vec<_>, Vec<_>) = overlay.sets.iter().partition(|(_, it)| audit.survey.redact(it) == **it);
    let list = |key: &str, items: Vec<&str>| {
        (!items.is_empty()).then(|| format!("{key}: [{}]", items.into_iter().map(yaml::scalar).join(", ")))
    };
    let lacking =
        outside.iter().map(ToString::to_string).chain(secret.iter().map(|(path, _)| path.to_string())).collect_vec();
    let setting = |(path, value): &(&ValuePath, &Value)| {
        format!(
            "  {}: {}",
            yaml::scalar(&path.to_string()),
            value.as_str().map_or_else(|| yaml::flow(value), yaml::scalar)
        )
    };
    let lines = [
        (!lacking.is_empty())
            .then(|| format!("# Left out, to pass with -f or --set: {}", text::one_line(&lacking.join(", ")))),
        list("chartFiles", inside.iter().map(|label| &label[folder.len()..]).collect()),
        list("apiVersions", overlay.api_versions.iter().map(String::as_str).collect()),
        list("absentApiVersions", overlay.absent_api_versions.iter().map(String::as_str).collect()),
        overlay.kube_version.as_ref().map(|version| format!("kubeVersion: {}", yaml::scalar(version))),
        overlay.release.as_ref().map(|release| format!("release: {}", yaml::scalar(release))),
        overlay.namespace.as_ref().map(|namespace| format!("namespace: {}", yaml::scalar(namespace))),
        overlay.is_upgrade.then(|| "upgrade: true".to_owned()),
        overlay.lookups_found.then(|| "lookupsFound: true".to_owned()),
        (!plain.is_empty()).then(|| "set:".to_owned()),
    ];
    lines.into_iter().flatten().chain(plain.iter().map(setting)).map(|line| format!("{indent}{line}\n")).join("")
}

fn effect(first: &Release, this: &Release) -> String {
    let only = |of: &Release, other: &Release| {
        of.objects
            .iter()
            .filter(|object| other.get(&object.id).is_none())
            .map(|object| object.id.to_string())
            .collect_vec()
    };
    // A Secret may hold something random.
    let differs = |object: &&Arc<Object>| {
        !object.is("", "Secret") && first.get(&object.id).is_some_and(|earlier| earlier.body() != object.body())
    };
    let changed = this.objects.iter().filter(differs).map(|object| object.id.to_string()).collect_vec();
    let parts = [("Adds", only(this, first)), ("Drops", only(first, this)), ("Changes", changed)];
    let told = parts.into_iter().filter(|(_, objects)| !objects.is_empty());
    let told = told.map(|(verb, objects)| format!("{verb} {}.", text::short_list(objects, 2))).join(" ");
    if told.is_empty() { "Renders the same objects.".to_owned() } else { told }
}
