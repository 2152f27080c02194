//! The objects that we judge are those of `helm install --dry-run=server`, under Helm 3 and 4.

mod compare;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use crate::support::archive::{Entry, tgz};
use crate::support::cluster::Cluster;
use crate::support::{chart, helm3, helm4, project_path};
use compare::differences;

fn assert_same(cluster: &Cluster, name: &str, chart: &Path, args: &[&str]) {
    for helm in [helm3(), helm4()] {
        assert_eq!(differences(cluster, &helm, chart, args), [""; 0], "{name} under {}", helm.display());
    }
}

#[test]
fn the_bundled_charts_give_what_helm_installs() {
    let Some(cluster) = Cluster::sealed() else { return };
    let files = walkdir::WalkDir::new(project_path("charts-under-test")).into_iter().flatten();
    let charts = files.filter(|file| file.file_name() == "Chart.yaml").map(|file| file.path().with_file_name(""));
    // This one prints an address that it looks up, and an audit has no cluster to ask.
    let charts = charts.filter(|chart| !chart.ends_with("cases/helm/lookup")).collect_vec();
    assert!(charts.len() > 20);
    for chart in charts {
        assert_same(&cluster, &chart.display().to_string(), &chart, &[]);
    }
}

#[test]
fn odd_templates_give_what_helm_installs() {
    let Some(cluster) = Cluster::sealed() else { return };
    let charts: BTreeMap<String, BTreeMap<String, String>> =
        serde_yaml::from_str(include_str!("odd-charts.yaml")).expect("charts by name");
    for (name, files) in &charts {
        let folder = chart(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect_vec());
        assert_same(&cluster, name, folder.path(), &[]);
    }
}

#[test]
fn a_package_gives_even_the_files_that_a_folder_would_hide() {
    let Some(cluster) = Cluster::sealed() else { return };
    let account = |name| format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}}}}}");
    let package = tgz(&[
        ("chart/Chart.yaml", Entry::File(b"{apiVersion: v2, name: chart, version: 0.1.0}")),
        ("chart/.helmignore", Entry::File(b"listed.yaml")),
        ("chart/templates/listed.yaml", Entry::File(account("listed").as_bytes())),
        ("chart/templates/.hidden.yaml", Entry::File(account("hidden").as_bytes())),
    ]);
    let folder = chart(&[]);
    std::fs::write(folder.path().join("chart.tgz"), package).expect("the folder has room");
    assert_same(&cluster, "the package", &folder.path().join("chart.tgz"), &[]);
}

/// `CHARTS` names a file with one chart on each line, followed by its flags.
#[test]
#[ignore = "measures charts from outside the project"]
fn listed_charts_give_what_helm_installs() {
    let Some(cluster) = Cluster::sealed() else { return };
    let listed = std::fs::read_to_string(std::env::var("CHARTS").expect("CHARTS is set")).expect("a list of charts");
    let mut unequal = Vec::new();
    for (line, helm) in listed.lines().cartesian_product([helm3(), helm4()]) {
        let words = line.split_whitespace().collect_vec();
        let found = differences(&cluster, &helm, Path::new(words[0]), &words[1..]);
        unequal.extend((!found.is_empty()).then(|| format!("{} under {}: {found:?}", words[0], helm.display())));
    }
    assert!(unequal.is_empty(), "{}", unequal.join("\n"));
}
