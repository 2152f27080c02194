//! Records a chart's `lookup` calls, also those that only run once an earlier lookup has found something.
//!
//! Every lookup first finds nothing, as in `helm template`. A last template then renders each caller
//! again with every lookup finding a stand-in, throws that text away, and prints the calls.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;
use serde_json::{Value, json};

use super::Chart;
use super::instrument::Instrumented;
use crate::manifest::{Json, Location, Lookup, yaml};
use crate::text;

/// Fills the fields of a stand-in, so that a call built from one is seen to be unknown.
const UNKNOWN: &str = "helm-rbac-unknown";

static UNSEEN_CALL: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"helm-rbac-call:([\w+/=]+):"));
static REPORTER_LINE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"-helm-rbac\.yaml:(\d+)"));

/// What earlier, failed renders of one variant have taught.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Plan {
    known: BTreeSet<String>,
    /// Stop at each new nested call, so that it survives a template that breaks further on.
    strict: bool,
    /// Templates that break on a stand-in.
    skipped: BTreeSet<String>,
    pub present_without_context: bool,
    /// Every lookup finds a stand-in at once, and nothing is recorded.
    always_present: bool,
}

impl Plan {
    pub fn always_present() -> Self {
        Self { always_present: true, ..Self::default() }
    }

    /// The helper that stands in for `lookup`.
    pub fn helper(&self, instrumented: &Instrumented) -> String {
        let plan = json!({
            "known": self.known, "strict": self.strict, "presentWithoutContext": self.present_without_context,
            "alwaysPresent": self.always_present, "dataKeys": instrumented.data_keys, "unknown": UNKNOWN,
        });
        format!("{}{{{{- define \"helm-rbac.plan\" }}}}{plan}{{{{ end -}}}}", include_str!("recorder.tpl"))
    }

    /// The last template, which prints the calls.
    pub fn reporter(&self, chart: &Chart, instrumented: &Instrumented) -> Option<String> {
        if self.always_present {
            return None;
        }
        let mut reporter = String::from(
            "{{- $callers := keys (default (dict) .Release.helmRbacCallers) }}{{ $_ := set .Release \"helmRbacPresent\" true }}\n",
        );
        // One line each, so that the line of an error names the template that broke.
        for helm_path in instrumented.by_helm_path.keys() {
            let aliases = chart.unit_of(helm_path).into_iter().flat_map(|unit| &unit.scope.0);
            let context =
                aliases.fold("$".to_owned(), |outer, alias| format!("(index {outer} \"Subcharts\" {})", json!(alias)));
            if !self.skipped.contains(helm_path) {
                let name = json!(helm_path);
                reporter +=
                    &format!("{{{{- if has {name} $callers }}}}{{{{ $_ := include {name} {context} }}}}{{{{ end }}}}");
            }
            reporter.push('\n');
        }
        reporter += "calls: {{ keys (default (dict) .Release.helmRbacCalls) | toJson }}\n";
        Some(reporter)
    }

    /// Adapts to a failure that recording caused. False if the failure is the chart's own.
    pub fn learn_from(&mut self, complaint: &str, instrumented: &Instrumented) -> bool {
        if let Some(found) = UNSEEN_CALL.captures(complaint) {
            return self.known.insert(found[1].to_owned());
        }
        let line = REPORTER_LINE.captures(complaint).and_then(|found| found[1].parse::<usize>().ok());
        match line.and_then(|line| instrumented.by_helm_path.keys().nth(line.checked_sub(2)?)) {
            Some(helm_path) if self.strict => self.skipped.insert(helm_path.clone()),
            Some(_) => !std::mem::replace(&mut self.strict, true),
            None => false,
        }
    }

    pub fn has_stopped_at_calls(&self) -> bool {
        !self.known.is_empty()
    }

    /// The calls made, from the reporter's output; and the call sites that may hide more.
    pub fn calls(&self, reported: &str, instrumented: &Instrumented) -> (BTreeSet<Lookup>, BTreeSet<Location>) {
        let reported = yaml::parse(reported).unwrap_or(Value::Null);
        let decode = |encoded: &str| {
            let json = base64::prelude::BASE64_STANDARD.decode(encoded).ok()?;
            let (site, api_version, kind, namespace, name): (usize, _, _, _, _) = serde_json::from_slice(&json).ok()?;
            Some(Lookup {
                api_version,
                kind,
                namespace,
                name,
                location: instrumented.sites.get(site)?.location.clone(),
            })
        };
        let encoded = reported.texts("/calls").chain(self.known.iter().map(String::as_str));
        let (vague, calls): (BTreeSet<Lookup>, BTreeSet<Lookup>) = encoded.filter_map(decode).partition(|call| {
            [&call.api_version, &call.kind, &call.namespace, &call.name]
                .iter()
                .any(|argument| argument.contains(UNKNOWN))
        });
        let broken: Vec<_> =
            self.skipped.iter().filter_map(|helm_path| instrumented.by_helm_path.get(helm_path)).collect();
        let cut_off = instrumented.sites.iter().filter(|site| {
            broken.iter().any(|file| site.in_define || file.path == site.location.file)
                && !calls.iter().any(|call| call.location == site.location)
        });
        let unresolved =
            vague.into_iter().map(|call| call.location).chain(cut_off.map(|site| site.location.clone())).collect();
        (calls, unresolved)
    }
}
