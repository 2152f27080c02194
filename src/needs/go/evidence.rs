//! How the source shows a need, and how much that proves.

use std::fmt;

use super::behaviour::Idiom;
use crate::manifest::Location;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceUse {
    pub idiom: Idiom,
    pub site: Location,
    /// The call of the client, if that lies in a wrapper.
    pub wrapper: Option<Location>,
    /// The flag or variable that would turn the call on, which this container does not.
    pub switch: Option<String>,
}

/// From least to most sure that the program sends the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    /// An owner reference, a rule that the program writes, or scaffolding that is turned off.
    Hint,
    Marker,
    /// A call that waits for a flag which the container does not set.
    BehindFlag,
    Call,
}

impl SourceUse {
    pub fn strength(&self) -> Strength {
        match (self.idiom, self.switch.is_some()) {
            (Idiom::Marker, false) => Strength::Marker,
            // Nearly every operator has these from its generator, whether or not its chart offers them.
            (Idiom::LeaderElection | Idiom::DelegatedAuth, true) => Strength::Hint,
            (idiom, _) if !idiom.is_call() => Strength::Hint,
            (_, true) => Strength::BehindFlag,
            (_, false) => Strength::Call,
        }
    }
}

impl fmt::Display for SourceUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.idiom {
            Idiom::Call => "for a call",
            Idiom::CachedRead => "for a cached read",
            Idiom::Informer => "for an informer",
            Idiom::Watch => "for a controller's watch",
            Idiom::LeaderElection => "for leader election",
            Idiom::Event => "to record events",
            Idiom::DelegatedAuth => "to check the callers of its own server",
            Idiom::Library => "for a library's calls",
            Idiom::Marker => "according to a +kubebuilder:rbac marker",
            Idiom::PolicyRule => "to grant it in a role",
            Idiom::OwnerReference => "on clusters that check owner references, to set one",
        })?;
        write!(f, " at {}", self.site)?;
        self.wrapper.iter().try_for_each(|wrapper| write!(f, " through {wrapper}"))?;
        self.switch.iter().try_for_each(|switch| write!(f, ", once {switch} is changed"))
    }
}
