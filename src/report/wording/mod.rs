//! The sentences of a finding. They are written last, and nothing reads them back.

mod escalation;
mod excess;
mod grant_fix;
mod hooks;
mod inferred;
mod merged;
mod missing;
pub mod permissions;
mod pods;
mod policies;
mod rule_mistakes;
pub mod rules;
mod scc;
mod source;
mod stale;
mod unverified;
mod upgrade;
mod windows;
mod wiring;

pub use escalation::first_step;
pub use merged::of_merged;
pub use source::matched_programs;

use crate::analysis::ReleaseAnalysis;
use crate::finding::{Detail, Finding, Mitigation, RuleId};
use crate::manifest::ObjectRef;
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Fix {
    pub advice: String,
    /// YAML to paste, if there is any.
    pub yaml: String,
}

impl Fix {
    /// As one text. With YAML, the advice becomes a comment, so that all of it can be pasted.
    pub fn to_text(&self) -> String {
        if self.yaml.is_empty() {
            self.advice.clone()
        } else {
            format!("# {}\n{}", text::one_line(&self.advice), self.yaml)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Wording {
    /// A few words for a row that stands under the finding's subject.
    pub label: String,
    /// What a grant lets its subject do, for the heading above its rows: "can read Secrets".
    pub effect: Option<String>,
    /// One sentence that makes sense alone.
    pub headline: String,
    /// The sentences that follow it.
    pub more: Vec<String>,
    /// With no advice, the rule's usual remedy applies.
    pub fix: Fix,
}

impl Wording {
    fn new(label: impl Into<String>, headline: impl Into<String>) -> Self {
        Self { label: label.into(), effect: None, headline: headline.into(), more: Vec::new(), fix: Fix::default() }
    }

    fn and(self, sentence: impl Into<String>) -> Self {
        self.and_any(Some(sentence))
    }

    fn and_any(mut self, sentences: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.more.extend(sentences.into_iter().map(Into::into));
        self
    }

    fn with_effect(self, effect: impl Into<String>) -> Self {
        Self { effect: Some(effect.into()), ..self }
    }

    fn advising(self, advice: impl Into<String>) -> Self {
        Self { fix: Fix { advice: advice.into(), ..self.fix }, ..self }
    }

    fn pasting(self, yaml: impl Into<String>) -> Self {
        Self { fix: Fix { yaml: yaml.into(), ..self.fix }, ..self }
    }

    pub fn message(&self) -> String {
        itertools::join([&self.headline].into_iter().chain(&self.more), " ")
    }
}

/// A finding as its check saw it, in the render that `analysis` is of.
pub fn of(finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let wording = match &finding.detail {
        Detail::Missing(_) if source::is_missing_call(finding) => source::missing(finding, analysis),
        Detail::Missing(detail) => missing::of(detail, finding, analysis),
        Detail::Inferred(detail) => inferred::of(detail, finding, analysis),
        Detail::Wiring(detail) => wiring::of(detail, finding, analysis),
        Detail::Upgrade(detail) => upgrade::of(detail, finding),
        Detail::Excess(detail) => excess::of(detail, finding, analysis),
        Detail::PodAdmission(detail) => pods::of(detail, finding, analysis),
        Detail::SccAdmission(detail) => scc::of(detail, finding, analysis),
        Detail::PolicyAdmission(detail) => policies::of(detail, finding),
        Detail::WindowsAdmission(detail) => windows::of(detail, finding, analysis),
        Detail::Unrendered(detail) => unverified::of(detail, finding),
        Detail::Stale(detail) => stale::of(detail),
    };
    let wording = wording.and_any(finding.mitigations.iter().filter_map(|it| doubt(it, finding.rule)));
    if wording.fix.advice.is_empty() { wording.advising(&rules::text(finding.rule).remedy) } else { wording }
}

/// What the input leaves open.
fn doubt(mitigation: &Mitigation, rule: RuleId) -> Option<String> {
    let settles = match rule {
        RuleId::SccDenied => "admit",
        RuleId::WindowsPlacement => "place",
        _ => "grant",
    };
    match mitigation {
        Mitigation::GuessedResource => {
            Some("The resource's plural and scope are a guess; pass its CRD with --with.".to_owned())
        }
        Mitigation::NotInInput(id) => {
            Some(format!("{id} may {settles} it, but is not in the input; pass it with --with."))
        }
        _ => None,
    }
}

/// "Job migrate", where the namespace goes without saying.
fn brief(id: &ObjectRef) -> String {
    format!("{} {}", id.kind, id.name)
}

/// The finding's object, in full and in brief.
fn object_names(finding: &Finding) -> (String, String) {
    finding.object.as_ref().map(|id| (id.to_string(), brief(id))).unwrap_or_default()
}
