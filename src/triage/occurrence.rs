//! A finding in one variant, with each change that triage has made to its severity.

use std::sync::Arc;

use super::History;
use crate::finding::{Finding, FindingKey, Severity};
use crate::manifest::{Location, ObjectRef};
use crate::render::ValuePath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Needed,
    UncertainRoute,
    GuessedResource,
    Inferred,
    NotInInput(ObjectRef),
    /// All that the fault costs is the use of a PodSecurityPolicy, which no supported Kubernetes asks about.
    Retired,
    /// A wiring fault stops the pod or the install before any request is refused.
    FaultComesFirst,
    /// A `missing-permission` finding reports this wiring fault together with what it breaks.
    ToldByMissingPermission,
    /// This value names an account that the user supplies.
    SuppliedAccount(ValuePath),
    /// Exploration set values that may be meant to go with others.
    ExploredValues,
    /// A name that exploration made up decides the order of two hooks.
    MadeUpName,
    /// A value that exploration made up may be invalid, or name something that does not exist.
    MadeUpValue,
    /// Exploration chose a Kubernetes version, an API or a `lookup` result that real clusters may not have.
    MadeUpCluster,
    /// These values leave RBAC or the account to the user.
    UserManaged(Vec<ValuePath>),
    /// Only the Go source shows the need.
    ReadFromSource,
    /// A wiring fault fails, and explains this need of the Go source.
    ToldByFault,
    /// Other values grant it, and the evidence does not say under which values it is needed.
    GrantedByOtherValues,
    /// A rule that no variant rendered would grant it.
    InUnrenderedRule(Location),
    /// The base's Go source does not make this call.
    NewCall,
    /// The base meets this need.
    Regression,
    /// The change brings the need along with the grant, so the need is no excuse.
    NewNeed,
    /// The change brings the evidence for an inferred need.
    NewEvidence,
    Config,
}

impl Reason {
    /// The id in the JSON report.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Needed => "needed",
            Self::UncertainRoute => "uncertain-route",
            Self::GuessedResource => "guessed-resource",
            Self::Inferred => "inferred",
            Self::NotInInput(_) => "not-in-input",
            Self::Retired => "retired",
            Self::FaultComesFirst => "fault-comes-first",
            Self::ToldByMissingPermission => "told-by-missing-permission",
            Self::SuppliedAccount(_) => "supplied-account",
            Self::ExploredValues => "explored-values",
            Self::MadeUpName => "made-up-name",
            Self::MadeUpValue => "made-up-value",
            Self::MadeUpCluster => "made-up-cluster",
            Self::UserManaged(_) => "user-managed",
            Self::ReadFromSource => "read-from-source",
            Self::ToldByFault => "told-by-fault",
            Self::GrantedByOtherValues => "granted-by-other-values",
            Self::InUnrenderedRule(_) => "in-unrendered-rule",
            Self::NewCall => "new-call",
            Self::Regression => "regression",
            Self::NewNeed => "new-need",
            Self::NewEvidence => "new-evidence",
            Self::Config => "config",
        }
    }

    /// Whether another finding fails in this one's place.
    pub fn defers_to_another(&self) -> bool {
        matches!(self, Self::FaultComesFirst | Self::ToldByMissingPermission | Self::ToldByFault)
    }
}

#[derive(Clone, Debug)]
pub struct Adjustment {
    pub reason: Reason,
    pub from: Severity,
    pub to: Severity,
}

#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The variant, by its index in the survey.
    pub run: usize,
    pub finding: Arc<Finding>,
    /// With the account under its usual name.
    pub key: FindingKey,
    /// The wiring fault that explains a missing permission, or a part of it.
    pub fault: Option<Arc<Finding>>,
    /// Set by `diff`.
    pub history: Option<History>,
    /// The reason of the suppression that hides it.
    pub suppressed: Option<String>,
    adjustments: Vec<Adjustment>,
}

impl Occurrence {
    pub(super) fn new(run: usize, finding: Arc<Finding>) -> Self {
        let key = FindingKey { rule: finding.rule, subject: finding.subject.clone(), cause: finding.cause.clone() };
        Self { run, finding, key, fault: None, history: None, suppressed: None, adjustments: Vec::new() }
    }

    pub fn severity(&self) -> Severity {
        self.adjustments.last().map_or(self.finding.rating(), |last| last.to)
    }

    /// The severity that it would have if no other finding failed in its place.
    pub fn own_severity(&self) -> Severity {
        self.adjustments.iter().find(|it| it.reason.defers_to_another()).map_or(self.severity(), |it| it.from)
    }

    pub fn adjustments(&self) -> &[Adjustment] {
        &self.adjustments
    }

    pub fn is_new(&self) -> bool {
        self.history.is_some_and(|history| history != History::Existing)
    }

    pub(super) fn adjust(&mut self, reason: Reason, to: Severity) {
        let from = self.severity();
        self.adjustments.extend((from != to).then_some(Adjustment { reason, from, to }));
    }

    pub(super) fn lower(&mut self, reason: Reason, most: Severity) {
        self.adjust(reason, self.severity().min(most));
    }
}
