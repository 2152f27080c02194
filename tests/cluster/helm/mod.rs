//! Our verdict on an upgrade against that of a real `helm upgrade`, run as an account that lacks one grant.

mod case;
mod objects;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::Cluster;
use crate::support::{chart, findings, helm_rbac, helm3, helm4, json_report, write_files};
use case::Case;

/// The authorizer sees a changed role a moment after the write, and now and then Helm's next request is quicker.
const ATTEMPTS: usize = 3;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Works,
    /// The kinds and names left behind.
    Orphans(BTreeSet<String>),
    Fails {
        rolls_back: Option<bool>,
    },
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object:#}\n")).collect()
}

fn chart_of(objects: &[Value], lookup: &str) -> TempDir {
    chart(&[("templates/all.yaml", &stream(objects)), ("templates/lookup.yaml", lookup)])
}

fn title(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let metadata = &object["metadata"];
    let place = format!("{}/{}", text(&metadata["namespace"]), text(&metadata["name"]));
    format!("{} {}", text(&object["kind"]), place.trim_start_matches('/'))
}

struct Trial<'a> {
    cluster: &'a Cluster,
    helm: &'a Path,
    major: u8,
    home: String,
    case: Case,
    old: TempDir,
    new: TempDir,
}

impl<'a> Trial<'a> {
    fn new(cluster: &'a Cluster, helm: &'a Path, major: u8, seed: u64, [home, away]: [String; 2]) -> Self {
        let case = Case::generate(seed, major, &home, &away);
        let (old, new) = (chart_of(&case.old, ""), chart_of(&case.new, &case.lookup));
        Self { cluster, helm, major, home, case, old, new }
    }

    fn dropped(&self) -> Vec<Value> {
        let kept: BTreeSet<String> = self.case.new.iter().map(title).collect();
        self.case.old.iter().filter(|object| !kept.contains(&title(object))).cloned().collect()
    }

    fn ours(&self) -> Verdict {
        let command = format!("upgrade {}", self.case.flags.join(" "));
        let helm = json!([{"command": command, "version": self.major}]);
        let with = if self.case.outside.is_empty() { vec![] } else { vec!["outside.yaml"] };
        let config =
            json!({"version": 1, "with": with, "accounts": {format!("{}/updater", self.home): {"helm": helm}}});
        let folder = TempDir::new().expect("a temporary folder");
        write_files(
            folder.path(),
            &[("config.yaml", &config.to_string()), ("outside.yaml", &stream(&self.case.outside))],
        );
        let mut diff = helm_rbac();
        diff.env("HELM_BIN", self.helm).arg("diff").arg(self.new.path()).arg("--base-chart").arg(self.old.path());
        diff.args(["--release", "demo", "-n", &self.home, "--matrix", "none", "--config"]);
        let (_, report) = json_report(diff.arg(folder.path().join("config.yaml")));
        let upgrade = &report["changes"]["upgrades"][0];
        match upgrade["verdict"].as_str() {
            Some("works") => Verdict::Works,
            Some("fails") => Verdict::Fails { rolls_back: upgrade["rollsBack"].as_bool() },
            Some("orphans") => {
                let lacked = findings(&report, "upgrade-orphans")[0]["permissions"].as_array().expect("a list").clone();
                let is_named = |object: &&Value| {
                    let (metadata, resource) = (&object["metadata"], objects::resource_of(object));
                    lacked.iter().any(|p| {
                        (&p["name"], &p["namespace"]) == (&metadata["name"], &metadata["namespace"])
                            && p["resource"] == resource
                    })
                };
                Verdict::Orphans(self.dropped().iter().filter(is_named).map(title).collect())
            }
            _ => panic!("no verdict in {report:#}"),
        }
    }

    /// Also gives what Helm said.
    fn real(&self) -> (Verdict, String) {
        if !self.case.outside.is_empty() {
            self.cluster.apply(&stream(&self.case.outside));
        }
        let method = self.case.flags.iter().filter(|flag| flag.starts_with("--server-side"));
        let mut install = self.cluster.helm(self.helm);
        install.args(["install", "demo", "-n", &self.home]).args(method).arg(self.old.path()).assert().success();
        let mut upgrade = self.cluster.helm_as(self.helm, &format!("{}/updater", self.home));
        upgrade.args(["upgrade", "demo", "-n", &self.home, "--timeout", "30s"]).args(&self.case.flags);
        let output = upgrade.arg(self.new.path()).output().expect("Helm starts");
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            return (
                Some(self.left_behind()).filter(|left| !left.is_empty()).map_or(Verdict::Works, Verdict::Orphans),
                said,
            );
        }
        let undoes = self.case.flags.iter().any(|flag| ["--atomic", "--rollback-on-failure"].contains(flag));
        let undone = said.contains("has been rolled back");
        let tried = undone || said.contains("an error occurred while");
        (Verdict::Fails { rolls_back: (undoes && tried).then_some(undone) }, said)
    }

    fn left_behind(&self) -> BTreeSet<String> {
        let still_there = |object: &Value| {
            let mut get = self.cluster.kubectl();
            get.args(["get", "--ignore-not-found", "-o", "name", "-f", "-"]).write_stdin(object.to_string());
            !get.assert().success().get_output().stdout.is_empty()
        };
        self.dropped().into_iter().filter(still_there).map(|object| title(&object)).collect()
    }
}

/// The agreed verdict with the number of attempts that it took, or an account of the disagreement.
fn agreement(cluster: &Cluster, helm: &Path, major: u8, seed: u64) -> Result<(Verdict, usize), String> {
    let mut complaint = String::new();
    for attempt in 1..=ATTEMPTS {
        let trial = Trial::new(cluster, helm, major, seed, ["helm", "away"].map(|prefix| cluster.namespace(prefix)));
        let (ours, (real, said)) = (trial.ours(), trial.real());
        if ours == real {
            return Ok((real, attempt));
        }
        complaint = format!("seed {seed}: {}\n  ours: {ours:?}\n  real: {real:?}\n  {said}", trial.case.summary);
    }
    Err(complaint)
}

fn compare(helm: &Path, major: u8) {
    let Some(cluster) = Cluster::sealed() else { return };
    let first = if env::var_os("HELM_RBAC_LONG").is_some() { 100 } else { 8 };
    // Orphans are rare, so a short run would have none to check.
    let leaves_orphans = |seed: &u64| {
        let trial = Trial::new(&cluster, helm, major, *seed, ["home", "away"].map(str::to_owned));
        matches!(trial.ours(), Verdict::Orphans(_))
    };
    let seeds: Vec<u64> = (0..first).chain((first..first + 100).find(leaves_orphans)).collect();
    let count = seeds.len();
    let of_parity = |parity| {
        let seeds = seeds.iter().skip(parity).step_by(2);
        seeds.map(|seed| agreement(&cluster, helm, major, *seed)).collect::<Vec<_>>()
    };
    let results =
        thread::scope(|scope| [0, 1].map(|parity| scope.spawn(move || of_parity(parity))).map(|half| half.join()));
    let (mut tally, mut repeated, mut disagreements) = (BTreeMap::<_, usize>::new(), 0, Vec::new());
    for result in results.into_iter().flat_map(|half| half.expect("no trial panics")) {
        match result {
            Ok((verdict, attempts)) => {
                let kind = if let Verdict::Orphans(_) = verdict { Verdict::Orphans(BTreeSet::new()) } else { verdict };
                *tally.entry(kind).or_default() += 1;
                repeated += usize::from(attempts > 1);
            }
            Err(complaint) => disagreements.push(complaint),
        }
    }
    #[expect(clippy::print_stdout, reason = "the figures of a long run, shown under --nocapture")]
    {
        println!("Helm {major}: {tally:?}; {repeated} agreed only on a repeat");
    }
    assert!(disagreements.is_empty(), "{} of {count} disagree:\n{}", disagreements.len(), disagreements.join("\n"));
    assert!(tally.contains_key(&Verdict::Works) && tally.contains_key(&Verdict::Orphans(BTreeSet::new())), "{tally:?}");
    assert!(tally.keys().any(|verdict| matches!(verdict, Verdict::Fails { .. })), "{tally:?}");
}

#[test]
fn verdicts_equal_those_of_helm_3() {
    compare(&helm3(), 3);
}

#[test]
fn verdicts_equal_those_of_helm_4() {
    compare(&helm4(), 4);
}
