//! What in a chart suggests that a program needs a permission, whatever its image.

use crate::manifest::ObjectRef;
use crate::render::ValuePath;

#[derive(Clone, Debug)]
pub struct Inferred {
    pub workload: ObjectRef,
    pub sign: Sign,
}

#[derive(Clone, Debug)]
pub enum Sign {
    /// The chart ships CRDs that nobody may read, and the account reconciles `sibling` of the same group.
    UnreadCrd { sibling: String },
    /// The chart ships CRDs that nobody may read, and with other values the same pod may.
    CrdReadInOtherMode,
    /// The flag or variable `setting` points the pod at namespaces where its grants do not apply.
    WatchedNamespace { setting: String, namespaces: Vec<String> },
    /// These values confine the chart to namespaces, and take away rules that would work there.
    ConfinedBy(Vec<ValuePath>),
    /// The account reconciles a kind, and may create objects of the resource `owned`.
    OwnerReference { owned: String },
}
