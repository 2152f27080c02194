//! The baseline file, as data.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::phrase;
use crate::finding::{Goal, RuleId, Severity, Subject};
use crate::rbac::{Account, Permission};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BaselineFile {
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    version: u32,
    /// By the chart's name.
    pub charts: BTreeMap<String, Baseline>,
}

/// What is accepted of one chart, in the names of the release that it was written for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    pub release: String,
    pub namespace: String,
    pub accepted: BTreeMap<Holder, Vec<Entry>>,
}

/// Whom entries are about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Holder(pub Subject);

impl TryFrom<String> for Holder {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let after = |prefix| text.strip_prefix(prefix).map(str::to_owned);
        let account = || text.split_once('/').map(|(namespace, name)| Subject::Account(Account::new(namespace, name)));
        let subject = (after("user ").map(Subject::User))
            .or(after("group ").map(Subject::Group))
            .or(after("holders of ClusterRole ").map(Subject::HoldersOf))
            .or([Subject::Role, Subject::Release].into_iter().find(|subject| subject.to_string() == text))
            .or_else(account);
        subject.map(Self).ok_or(format!("`{text}` is not `NAMESPACE/NAME`, `user NAME` or `group NAME`"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "EntrySpec")]
pub struct Entry {
    pub what: Accepted,
    /// It is accepted only while the chart's defaults do not bring it.
    pub is_opt_in: bool,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accepted {
    /// The end of an escalation path.
    Reaches(Goal),
    /// With the id of the risk, for one that takes two grants.
    May(BTreeSet<Permission>, Option<String>),
    /// Any other finding, up to this severity. `object` is `KIND NAME`.
    Finding {
        rule: RuleId,
        object: Option<String>,
        permissions: BTreeSet<Permission>,
        fields: BTreeSet<String>,
        severity: Severity,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct EntrySpec {
    may: Option<Phrases>,
    risk: Option<String>,
    reaches: Option<Goal>,
    finding: Option<RuleId>,
    severity: Option<Severity>,
    object: Option<String>,
    permissions: Option<Phrases>,
    #[serde(default)]
    fields: BTreeSet<String>,
    #[serde(default)]
    opt_in: bool,
    reason: Option<String>,
}

/// Phrases with semicolons between them.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct Phrases(BTreeSet<Permission>);

impl TryFrom<String> for Phrases {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        itertools::process_results(text.split("; ").map(phrase::read), |read| Self(read.flatten().collect()))
    }
}

impl TryFrom<EntrySpec> for Entry {
    type Error = &'static str;

    fn try_from(spec: EntrySpec) -> Result<Self, Self::Error> {
        let EntrySpec { object, permissions, fields, .. } = spec;
        let has_more = object.is_some() || permissions.is_some() || !fields.is_empty();
        let what = match (spec.may, spec.reaches, spec.finding, spec.severity) {
            (Some(may), None, None, None) if !has_more => Accepted::May(may.0, spec.risk),
            (None, Some(goal), None, None) if !has_more => Accepted::Reaches(goal),
            (None, None, Some(rule), Some(severity)) => {
                Accepted::Finding { rule, object, permissions: permissions.unwrap_or_default().0, fields, severity }
            }
            _ => return Err("an entry has one of `may`, `reaches`, or `finding` with its `severity`"),
        };
        Ok(Self { what, is_opt_in: spec.opt_in, reason: spec.reason.unwrap_or_default() })
    }
}
