//! What scripts/fuzz feeds arbitrary bytes to. No input may make a target panic, hang or fill memory.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::json;

use crate::analysis::{ExternalFacts, ReleaseAnalysis};
use crate::manifest::{Document, Origin, Release, parse_stream, yaml};
use crate::matrix::scan::Scan;
use crate::needs::helm::Revision;
use crate::needs::{self, LogKind, Observations};
use crate::rbac::Policy;
use crate::render::template::{Piece, pieces};
use crate::render::{Chart, Helm, Overlay, RenderOptions, Renderer, Values};
use crate::scratch::Scratch;
use crate::{checks, report, text};

static EXTERNAL: LazyLock<Arc<ExternalFacts>> = LazyLock::new(Arc::default);

pub fn target(name: &str) -> Option<fn(&[u8])> {
    match name {
        "yaml" => Some(read_yaml),
        "template" => Some(scan_template),
        "shell" => Some(evaluate_script),
        "logs" => Some(read_logs),
        "checks" => Some(check_manifests),
        _ => None,
    }
}

fn read_yaml(input: &[u8]) {
    let stream = text::decode(input);
    for (_, part) in yaml::split(&stream) {
        let Ok(document) = Document::parse(part.to_owned(), origin(), &yaml::Allowance::default()) else { continue };
        for pointer in yaml::lines(part).keys() {
            assert!(document.locate(pointer).is_none_or(|location| location.line <= part.lines().count()));
        }
    }
    let written = format!("[{}]", yaml::scalar(&stream));
    assert_eq!(yaml::parse(&written).ok(), Some(json!([stream])), "text that we write as YAML must read back");
}

/// Everything that reads a template before Helm does. Helm itself never runs.
fn scan_template(input: &[u8]) {
    let source = text::decode(input);
    let mut end = 0;
    for piece in pieces(&source) {
        let places = match piece {
            Piece::Text(place) => vec![place],
            Piece::Action(tokens) => tokens.into_iter().map(|(_, place)| place).collect(),
        };
        for place in places {
            assert!(place.start >= end && source.get(place.clone()).is_some(), "pieces lie in order");
            end = place.end;
        }
    }
    let folder = Scratch::new().expect("a scratch folder");
    let values = b"rbac: {create: true}\ngpu: {enabled: false, vendor: nvidia, namespace: kube-system}\nlist: []";
    for (path, content) in [("Chart.yaml", &b"name: fuzz"[..]), ("values.yaml", values), ("templates/a.yaml", input)] {
        folder.write(path, content).expect("the scratch folder has room");
    }
    let chart = Chart::load(folder.path(), "fuzz", &Default::default()).expect("the chart loads");
    let renderer =
        Renderer::new(Helm::from_environment(Duration::ZERO), chart, RenderOptions::demo()).expect("a scratch folder");
    Scan::of(&renderer.chart, &renderer.values(&Overlay::default()), "demo", "apps", Default::default());
}

/// The shell, and the kubectl, Helm and HTTP models that its calls lead to.
fn evaluate_script(input: &[u8]) {
    let container =
        json!({"name": "main", "image": "alpine/k8s:1.34.0", "command": ["bash", "-c", text::decode(input)]});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [container]}});
    let release = Release::new("demo", "apps", &[Arc::new(Document::from_value(pod, origin()))], &[]);
    let revision = Revision { release: &release, policy: &Policy::default() };
    for workload in release.workloads() {
        needs::of_workload(&workload, revision, &EXTERNAL.profiles, None).ok();
    }
}

fn read_logs(input: &[u8]) {
    for kind in [LogKind::Audit, LogKind::Text] {
        let mut observations = Observations::default();
        observations.read(input, "fuzz.log", kind).ok();
        assert!(observations.accounts().all(|account| !observations.needs_of(account).is_empty()));
    }
}

fn check_manifests(input: &[u8]) {
    let Ok(documents) = parse_stream("fuzz.yaml", &text::decode(input)) else { return };
    let release = Release::new("demo", "apps", &documents, &[]);
    let Ok(analysis) = ReleaseAnalysis::new(release, Values::default(), EXTERNAL.clone()) else { return };
    let over_matrix = checks::on_matrix(&[&analysis]).into_iter().map(|(_, finding)| finding);
    for finding in checks::on_variant(&analysis).into_iter().chain(over_matrix) {
        report::wording::of(&finding, &analysis);
    }
}

fn origin() -> Origin {
    Origin::File { path: "fuzz.yaml".into(), lines_before: 0 }
}

/// fuzz/inputs/TARGET holds the seeds, and each input that once broke the target.
#[test]
fn every_target_survives_its_saved_inputs() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/inputs")).unwrap();
    for folder in folders.map(Result::unwrap) {
        let run = target(folder.file_name().to_str().unwrap()).unwrap();
        for file in std::fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().path()) {
            let input = std::fs::read(&file).unwrap();
            assert!(std::panic::catch_unwind(|| run(&input)).is_ok(), "{}", file.display());
        }
    }
}
