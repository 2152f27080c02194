//! Rules on grants that nothing needs, and on where grants can lead.

mod demand;
pub mod paths;
mod unused;

use super::{Check, Family, Run, Severity};

pub const CHECKS: &[Check] = &[ESCALATION_PATH, UNUSED_GRANT];

const ESCALATION_PATH: Check = Check {
    id: "escalation-path",
    family: Family::Excess,
    severity: Severity::High,
    summary: "an account can work its way to cluster-admin, a node or a stronger account",
    explanation: "The shortest route by the steps of `data/escalation-steps.yaml`, such as running a pod as another \
        account, opening a shell in its pod, or taking its token. A route to cluster-admin is `high`, and one to a node \
        or to an account with a grave grant is `medium`. It is one level lower if the account is known to need the \
        first step's grant, or if the route depends on what the input does not settle, such as Pod Security.",
    remedy: "Remove or narrow the grant of the first step.",
    run: Run::Matrix(paths::findings),
};

const UNUSED_GRANT: Check = Check {
    id: "unused-grant",
    family: Family::Excess,
    severity: Severity::Low,
    summary: "a rule grants more than any variant needs",
    explanation: "Only an account whose needs are `complete` is judged. A rule is reported for the permissions that no \
        variant uses, and for those that are wider than their use: a wildcard, cluster-wide where a namespace would \
        do, or any name where one would do. Optional requests count as used, and so do create and delete on the kinds \
        that a self-upgrading account manages. The finding is `medium` where the fix takes a dangerous grant away.",
    remedy: "Narrow the rule to what is used; `helm-rbac suggest --account` prints the whole role.",
    run: Run::Matrix(unused::findings),
};
