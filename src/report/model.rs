//! The report as data. Its serialized form is the JSON format, which outside scripts rely on.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::wording::Fix;
use super::{Style, gains};
use crate::analysis::Completeness;
use crate::checks::upgrade::Verdict;
use crate::error::Failure;
use crate::finding::{Finding, RuleId, Severity};
use crate::manifest::{Location, ObjectRef};
use crate::needs::Gap;
use crate::needs::go::MatchedProgram;
use crate::rbac::{Account, Permission};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: u32,
    pub variants: Vec<VariantEntry>,
    pub accounts: Vec<AccountEntry>,
    pub findings: Vec<Entry>,
    pub suppressed: Vec<Entry>,
    pub coverage: Vec<Coverage>,
    pub notes: Vec<String>,
    /// What could not be audited.
    pub errors: Vec<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// The audited inputs that have no baseline.
    #[serde(skip)]
    pub without_baseline: Vec<String>,
}

impl Default for Report {
    fn default() -> Self {
        let (variants, accounts, findings, suppressed, coverage, notes, errors, without_baseline) = Default::default();
        Self {
            schema_version: 1,
            variants,
            accounts,
            findings,
            suppressed,
            coverage,
            notes,
            errors,
            changes: None,
            without_baseline,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct VariantEntry {
    pub name: String,
    pub args: Vec<String>,
    pub rendered: bool,
    pub explored: bool,
    pub input: String,
}

#[derive(Debug, Serialize)]
pub struct AccountEntry {
    pub account: Account,
    pub needs: Completeness,
    pub gaps: Vec<Gap>,
    /// The Go programs that its containers were matched to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<MatchedProgram>,
    /// How to supply the needs, for an account whose needs are unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<&'static str>,
    pub input: String,
}

/// What no variant rendered.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub input: String,
    pub templates: usize,
    pub unrendered_templates: Vec<String>,
    pub rules: usize,
    pub unrendered_rules: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    New,
    Fixed,
    Existing,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub rule: RuleId,
    pub severity: Severity,
    pub adjustments: Vec<AdjustmentEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    pub account: Option<Account>,
    /// An account, user or group, or the holders of a role. Null where the finding is about none of these.
    pub subject: Option<String>,
    pub object: Option<ObjectRef>,
    /// What each of `variants` has or lacks.
    pub permissions: Vec<Permission>,
    pub location: Location,
    pub locations: Vec<Location>,
    pub variants: Vec<String>,
    /// Each variant that shows any part of the finding, where they do not all show the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_variant: Vec<VariantPart>,
    /// The variants in few words.
    pub when: String,
    /// The fewest Helm flags known to show the finding.
    pub trigger: Option<Vec<String>>,
    /// A command that shows it.
    pub reproduce: Option<String>,
    /// A value that takes the grant away, as `KEY=VALUE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_by: Option<String>,
    pub message: String,
    #[serde(serialize_with = "fix_as_text")]
    pub fix: Fix,
    /// Stays the same while the finding only moves to another line.
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed_because: Option<String>,
    pub input: String,
    /// A few words for a row under the subject.
    #[serde(skip)]
    pub label: String,
    /// What the grant lets its subject do, as it continues the subject's name.
    #[serde(skip)]
    pub effect: Option<String>,
    /// The message's first sentence.
    #[serde(skip)]
    pub headline: String,
    #[serde(skip)]
    pub finding: Arc<Finding>,
}

#[derive(Debug, Serialize)]
pub struct AdjustmentEntry {
    pub reason: &'static str,
    pub from: Severity,
    pub to: Severity,
}

#[derive(Debug, Serialize)]
pub struct VariantPart {
    pub variants: Vec<String>,
    pub permissions: Vec<Permission>,
}

fn fix_as_text<S: Serializer>(fix: &Fix, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&fix.to_text())
}

impl Entry {
    /// In a diff only what is new counts.
    pub fn counts(&self) -> bool {
        matches!(self.change, None | Some(Change::New))
    }

    /// The subject, else the object.
    pub fn about(&self) -> String {
        self.subject.clone().or(self.object.as_ref().map(ObjectRef::to_string)).unwrap_or_default()
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub accounts: Vec<AccountChange>,
    /// How each account that upgrades its own release would fare.
    pub upgrades: Vec<UpgradeEntry>,
    /// Changes to the audit's own config, and findings that new suppressions hide.
    pub config: Vec<String>,
    /// Entries added to allow lists that admission policies read.
    pub widenings: Vec<String>,
    /// What bears on the comparison, such as a base that does not render.
    pub notes: Vec<String>,
    /// The findings that the change passes only by a suppression.
    pub accepted: Vec<Acceptance>,
    /// The charts that the change does not touch.
    pub skipped: Vec<String>,
    /// The change gives a reviewer nothing to look at.
    pub quiet: bool,
}

#[derive(Debug, Serialize)]
pub struct Acceptance {
    pub rule: RuleId,
    pub severity: Severity,
    /// An existing finding is here because its suppression is new.
    pub change: Change,
    pub subject: Option<String>,
    pub permissions: Vec<Permission>,
    pub location: Location,
    pub reason: String,
    pub input: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpgradeEntry {
    pub account: Account,
    pub verdict: Verdict,
    /// Null unless the upgrade fails and Helm tries to roll it back.
    pub rolls_back: Option<bool>,
    pub variants: Vec<String>,
    pub input: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AccountChange {
    /// `NAMESPACE/NAME`, or `user NAME` or `group NAME`.
    pub account: String,
    pub gained: Vec<Permission>,
    pub lost: Vec<Permission>,
    /// Bindings to roles that are not in the input.
    pub gained_roles: Vec<String>,
    pub lost_roles: Vec<String>,
    pub variants: Vec<String>,
    pub when: String,
    pub input: String,
    #[serde(skip)]
    pub lines: Vec<gains::Line>,
}

impl Report {
    pub fn exit_status(&self, style: &Style) -> u8 {
        if self.errors.is_empty() { self.findings.iter().any(|entry| style.fails(entry)).into() } else { 2 }
    }

    /// The findings that a person is shown.
    pub(super) fn listed<'a>(&'a self, style: &'a Style) -> impl Iterator<Item = &'a Entry> {
        self.findings.iter().filter(|entry| entry.change != Some(Change::Existing) && style.lists(entry))
    }

    /// The findings that hold now, for formats whose reader does its own comparing.
    pub(super) fn current(&self) -> impl Iterator<Item = &Entry> {
        self.findings.iter().filter(|entry| entry.change != Some(Change::Fixed))
    }
}
