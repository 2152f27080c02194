//! One cause of trouble: who, what, where, what happens, and the fix.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Check;
use crate::analysis::ReleaseAnalysis;
use crate::manifest::{Location, Object, ObjectRef};
use crate::rbac::{Account, Permission};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["info", "low", "medium", "high", "critical"][*self as usize])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub account: Option<Account>,
    pub object: Option<ObjectRef>,
    pub permissions: BTreeSet<Permission>,
    pub location: Location,
    /// Whole sentences that make sense alone, as in an annotation.
    pub message: String,
    pub fix: Fix,
    /// Findings of one rule and account with the same cause are one, across variants too, and pool their permissions.
    pub cause: String,
    /// Words the message and fix once the permissions have been pooled.
    pub finish: Option<fn(&mut Finding, &ReleaseAnalysis)>,
}

impl Check {
    /// A finding at this check's usual severity, whose cause is its object and line.
    pub fn finding(&self, object: &Object, location: Location, message: impl Into<String>) -> Finding {
        Finding {
            object: Some(object.id.clone()),
            cause: format!("{} {location}", object.id),
            ..self.finding_at(location, message)
        }
    }

    /// A finding about no object in particular, whose cause is its line.
    pub fn finding_at(&self, location: Location, message: impl Into<String>) -> Finding {
        Finding {
            rule: self.id,
            severity: self.severity,
            account: None,
            object: None,
            permissions: BTreeSet::new(),
            cause: location.to_string(),
            location,
            message: message.into(),
            fix: Fix { advice: self.remedy.to_owned(), yaml: String::new() },
            finish: None,
        }
    }
}

impl Finding {
    pub fn rated(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn of(self, account: &Account) -> Self {
        Self { account: Some(account.clone()), ..self }
    }

    pub fn about(self, permissions: impl IntoIterator<Item = Permission>) -> Self {
        Self { permissions: permissions.into_iter().collect(), ..self }
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { fix: Fix { advice: advice.into(), yaml: self.fix.yaml }, ..self }
    }

    pub fn pasting(self, yaml: impl Into<String>) -> Self {
        Self { fix: Fix { advice: self.fix.advice, yaml: yaml.into() }, ..self }
    }

    /// Tells this finding apart from others on the same line.
    pub fn distinct_by(self, detail: impl fmt::Display) -> Self {
        Self { cause: format!("{} {detail}", self.cause), ..self }
    }
}
