//! The details of findings on pods and policies. A `policy` or `input` is the name of one, as a reader knows it.

use serde_json::Value;

use crate::admission::Fault;
use crate::admission::pod_security::{Control, Demand};
use crate::admission::policies::guard::Effect;
use crate::admission::scc::Power;
use crate::manifest::ObjectRef;
use crate::rbac::Grant;

#[derive(Clone, Debug)]
pub enum PodAdmission {
    PodSecurity {
        /// `enforce`, `warn` or `audit`.
        mode: &'static str,
        demand: Demand,
        faults: Vec<Fault>,
        controls: Vec<&'static Control>,
        is_windows: bool,
        has_user_namespace: bool,
    },
    /// `host_namespaces` are the fields that rule a user namespace out.
    OptOut {
        why: OptOut,
        host_namespaces: Vec<Fault>,
    },
    /// `is_injected` says that a mutating policy adds `hostUsers`.
    UserNamespaceRejected {
        faults: Vec<Fault>,
        has_one: bool,
        is_injected: bool,
    },
    UnmappedIds {
        faults: Vec<Fault>,
        is_injected: bool,
    },
    UserFromScc(String),
}

#[derive(Clone, Debug)]
pub enum SccAdmission {
    Denied(SccRefusal),
    Excess {
        /// The strongest comes last.
        granted: Vec<String>,
        enough: Vec<String>,
        surplus: Vec<Power>,
        may_need_root: bool,
        /// Every account may use the SCCs that are enough.
        is_enough_by_default: bool,
        is_own_scc: bool,
    },
}

#[derive(Clone, Debug)]
pub enum PolicyAdmission {
    /// `validation` is the Kyverno rule that would enforce the fields. None for a policy in CEL.
    MutateOnly {
        policy: String,
        gap: HardeningGap,
        validation: Option<Value>,
    },
    InputWritable {
        policy: String,
        input: String,
        grant: Grant,
        /// Those of `CREATE`, `UPDATE` and `DELETE` that RBAC allows.
        operations: Vec<&'static str>,
        /// The verbs that no guard blocks.
        open_verbs: Vec<String>,
        guard: Option<(Effect, String)>,
        /// The list's namespace and name, where the policy names one.
        list: Option<(Option<String>, String)>,
    },
    /// `namespace` is None where the policy reads the list from the namespace of each request.
    InputGoverned {
        policy: String,
        input: String,
        namespace: Option<String>,
    },
    InputMissing {
        policy: String,
        input: String,
        is_enforcing: bool,
        fails_open: bool,
        namesake: Option<ObjectRef>,
    },
    InputWildcard {
        policy: String,
        is_cel: bool,
    },
}

#[derive(Clone, Debug)]
pub enum WindowsAdmission {
    /// `sign` is what shows the pod's operating system, and `build` the Windows build that it asks for.
    Placement {
        sign: Fault,
        problem: Misplacement,
        build: Option<String>,
    },
    Rejected {
        faults: Vec<Fault>,
        is_injected: bool,
    },
    AdministratorAsNonRoot(Vec<Fault>),
    HostProcess(HostProcess),
    GmsaWildcard,
    GmsaUnchecked(Fault, Gmsa),
}

/// Why no validate rule holds a pod to a field that a policy fills in. `pod` is an example of such a pod.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HardeningGap {
    NoRule,
    Audits { policy: String },
    AuditsPod { policy: String, pod: String },
    MissesPod { policy: String, pod: String },
}

/// What asks for a user namespace.
#[derive(Clone, Debug)]
pub enum OptOut {
    Enforced(String),
    Audited(String),
    Defaulted(String),
    NamespaceLabel(String),
}

#[derive(Clone, Debug, Default)]
pub struct SccRefusal {
    /// The SCC that the pod's annotation demands.
    pub pin: Option<String>,
    pub pin_is_unknown: bool,
    pub pin_is_usable: bool,
    /// The known SCC that an unknown pin is nearest to.
    pub pin_meant: Option<String>,
    /// The nearest SCC that the pod may use or demands, with the fields that it refuses.
    pub refused_by: Option<(String, Vec<Fault>)>,
    pub narrowest: Option<String>,
    /// The SCC to grant, with what it permits.
    pub wanted: Option<(String, Vec<Power>)>,
    /// A narrower SCC that refuses only the pod's `seccompProfile`.
    pub without_seccomp: Option<String>,
    pub is_windows: bool,
}

/// Each text is what places the pod, such as "a node selector".
#[derive(Clone, Debug)]
pub enum Misplacement {
    LinuxOnWindows(String),
    KeptOffWindows(String),
    /// `pool_label` is a node label that may stand for Windows.
    Unplaced {
        pool_label: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub struct HostProcess {
    /// Each `runAsUserName`. None is unstated.
    pub identities: Vec<Option<String>>,
    /// The strongest of them, in lower case and without spaces or its domain.
    pub strongest: Option<String>,
    /// Empty where it is set for the whole pod.
    pub containers: Vec<String>,
    pub has_host_network: bool,
    pub on_windows: Option<String>,
    pub build: Option<String>,
    pub enforced: Option<Demand>,
}

/// Why the webhook does not check a credential spec, or rejects it.
#[derive(Clone, Debug)]
pub enum Gmsa {
    InlineInInitContainer,
    NamedInInitContainer,
    InlineWithoutName,
    InlineDiffers,
    InlineMayDiffer,
    /// With the specs that the input has.
    NoSuchSpec(Vec<String>),
    NamespaceSkipped,
    NoWebhook,
}
