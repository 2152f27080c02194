//! What a report needs to know of a finding, beyond its identity, to word it.

mod admission;
mod excess;
mod inferred;
mod upgrade;
mod wiring;

pub use admission::{
    Gmsa, HardeningGap, HostProcess, Misplacement, OptOut, PodAdmission, PolicyAdmission, SccAdmission, SccRefusal,
    WindowsAdmission,
};
pub use excess::{Excess, Power};
pub use inferred::{Inferred, Sign};
pub use upgrade::{Change, Recovery, Upgrade, WayOut};
pub use wiring::{Mistake, SubjectProblem, Wiring};

use std::collections::BTreeSet;

use jiff::civil::Date;

use crate::analysis::Absence;
use crate::manifest::ObjectRef;
use crate::matrix::explore::Doubt;
use crate::needs::{Need, Purpose};

#[derive(Clone, Debug)]
pub enum Missing {
    Permission {
        /// The need that says most about the rest.
        need: Box<Need>,
        workload: Option<ObjectRef>,
        /// What the asker of `need` wants its permissions for.
        purposes: Vec<Purpose>,
        /// Who asks for the other permissions.
        other_askers: Vec<String>,
        /// Roles and bindings that would grant it, and do not exist when the pod runs.
        too_late: Vec<Absence>,
    },
    Token {
        asker: String,
    },
}

/// Changed lines of one file that no variant rendered.
#[derive(Clone, Debug)]
pub struct Unrendered {
    pub doubt: Doubt,
    /// What the conditions around them read.
    pub reads: Vec<String>,
    pub lines: BTreeSet<usize>,
    /// Only the base has the lines.
    pub is_removed: bool,
}

/// Why a suppression is of no use.
#[derive(Clone, Debug)]
pub enum Stale {
    Expired {
        reason: String,
        last_day: Date,
    },
    Unmatched {
        reason: String,
    },
    /// An annotation that cannot be read, with the parser's complaint.
    Malformed(String),
}

macro_rules! details {
    ($($family:ident),*) => {
        #[derive(Clone, Debug)]
        pub enum Detail {
            $($family(Box<$family>)),*
        }

        $(impl From<$family> for Detail {
            fn from(detail: $family) -> Self {
                Self::$family(Box::new(detail))
            }
        })*
    };
}

details!(
    Missing,
    Inferred,
    Wiring,
    Upgrade,
    Excess,
    PodAdmission,
    SccAdmission,
    PolicyAdmission,
    WindowsAdmission,
    Unrendered,
    Stale
);
