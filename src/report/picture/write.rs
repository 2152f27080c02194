//! A picture as Mermaid or DOT. Names come from the chart, so they only ever appear as escaped labels.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Caption, Picture, Stroke, Thing};
use crate::report::layout;
use crate::text;

const LABEL_WIDTH: u16 = 24;

/// The class, fill and outline of each kind of thing.
fn look(thing: &Thing) -> (&'static str, &'static str, &'static str) {
    match thing {
        Thing::Workload(_) => ("workload", "#f6f8fa", "#57606a"),
        Thing::Subject(_) => ("account", "#ddf4ff", "#0969da"),
        Thing::Role(_) => ("role", "#dafbe1", "#1a7f37"),
        Thing::Missing(_) => ("missing", "#ffebe9", "#cf222e"),
        Thing::Target(_) => ("target", "#fff1e5", "#bc4c00"),
    }
}

fn ids(picture: &Picture) -> BTreeMap<&Thing, String> {
    picture.things.keys().enumerate().map(|(index, thing)| (thing, format!("n{index}"))).collect()
}

fn label_lines(label: &str) -> Vec<String> {
    layout::wrap(label, "", "", LABEL_WIDTH).lines().map(str::to_owned).collect()
}

fn marked_up(caption: &Caption, escape: impl Fn(&String) -> String) -> Vec<String> {
    let title = format!("<b>{}</b>", escape(&text::one_line(&caption.title)));
    let when = caption.when.iter().map(|when| format!("<i>when {}</i>", escape(&text::one_line(when))));
    [title].into_iter().chain(when).chain(caption.lines.iter().map(&escape)).collect()
}

pub fn mermaid(picture: &Picture) -> String {
    // Mermaid reads HTML, Markdown and its own directives in a label, but leaves an entity code as text.
    let escape = |line: &String| {
        let is_plain = |c: char| c.is_alphanumeric() || " ,.:/-=()≠".contains(c);
        line.trim_start().chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) }).join("")
    };
    let ids = ids(picture);
    let mut out = vec!["flowchart LR".to_owned()];
    for (thing, caption) in &picture.things {
        let (open, close) = match thing {
            Thing::Subject(_) => ("([", "])"),
            Thing::Target(_) => ("{{", "}}"),
            _ => ("[", "]"),
        };
        out.push(format!(
            "  {}{open}\"{}\"{close}:::{}",
            ids[thing],
            marked_up(caption, escape).join("<br>"),
            look(thing).0
        ));
    }
    for (index, arrow) in picture.arrows.iter().enumerate() {
        let line = match arrow.stroke {
            Stroke::Plain => "-->",
            Stroke::Missing => "-.->",
            Stroke::Escalation => "==>",
        };
        let label = label_lines(&arrow.label).iter().map(escape).join("<br>");
        out.push(format!("  {} {line}|\"{label}\"| {}", ids[&arrow.from], ids[&arrow.to]));
        out.extend(
            (arrow.stroke != Stroke::Plain).then(|| format!("  linkStyle {index} stroke:{}", ink(arrow.stroke))),
        );
    }
    let classes = picture.things.keys().map(look).unique();
    out.extend(
        classes.map(|(class, fill, outline)| format!("  classDef {class} fill:{fill},stroke:{outline},color:#1f2328")),
    );
    out.join("\n") + "\n"
}

fn ink(stroke: Stroke) -> &'static str {
    match stroke {
        Stroke::Plain => "#57606a",
        Stroke::Missing => "#cf222e",
        Stroke::Escalation => "#bc4c00",
    }
}

pub fn dot(picture: &Picture) -> String {
    // These are HTML labels, in which a backslash still starts an escape.
    let escape =
        |line: &String| line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    let ids = ids(picture);
    let mut out = vec![
        "digraph rbac {\n  rankdir=LR".to_owned(),
        "  node [shape=box, fontname=Helvetica, fontsize=11, margin=\"0.15,0.08\"]".to_owned(),
        "  edge [fontname=Helvetica, fontsize=10]".to_owned(),
    ];
    for (thing, caption) in &picture.things {
        let (_, fill, outline) = look(thing);
        let shape = match thing {
            Thing::Subject(_) => "style=\"filled,rounded\"",
            Thing::Target(_) => "style=filled, shape=octagon",
            _ => "style=filled",
        };
        let is_list = matches!(thing, Thing::Role(_) | Thing::Missing(_));
        let ending = if is_list { "<br align=\"left\"/>" } else { "<br/>" };
        let label = marked_up(caption, escape).join(ending) + ending;
        out.push(format!("  {} [label=<{label}>, {shape}, fillcolor=\"{fill}\", color=\"{outline}\"]", ids[thing]));
    }
    for arrow in &picture.arrows {
        let style = match arrow.stroke {
            Stroke::Plain => "solid",
            Stroke::Missing => "dashed",
            Stroke::Escalation => "bold",
        };
        let (label, ink) = (label_lines(&arrow.label).iter().map(escape).join("<br/>"), ink(arrow.stroke));
        let (from, to) = (&ids[&arrow.from], &ids[&arrow.to]);
        out.push(format!("  {from} -> {to} [label=<{label}>, style={style}, color=\"{ink}\", fontcolor=\"{ink}\"]"));
    }
    out.join("\n") + "\n}\n"
}
