//! Dangerous grants. Each rule is reported once, under its worst reading.

mod audience;
mod justification;
mod rating;
pub mod risks;
mod unbound;

pub use justification::asker_of;

use super::{Check, Family, Run, Severity};

pub const CHECKS: &[Check] = &[CLUSTER_ADMIN, WILDCARD, SECRET_READ, ESCALATE_OR_BIND, RISKY];

const CLUSTER_ADMIN: Check = Check {
    id: "cluster-admin",
    family: Family::Excess,
    severity: Severity::Critical,
    summary: "a subject holds every permission",
    explanation: "A binding to `cluster-admin`, or a cluster-wide rule with `*` verbs on `*` resources. Whoever takes \
        the account's token owns the cluster. Under a RoleBinding outside kube-system it reaches one namespace, and is `high`.",
    remedy: "Bind a role with only the rules that are needed; `helm-rbac suggest --account` prints one.",
    run: Run::Variant(|analysis| {
        let audiences = audience::all(analysis);
        let bound = audiences.iter().flat_map(|audience| rating::findings(analysis, audience));
        bound.chain(unbound::aggregations(analysis)).chain(unbound::cloud_identities(analysis)).collect()
    }),
};

const WILDCARD: Check = Check {
    id: "wildcard-grant",
    family: Family::Excess,
    severity: Severity::High,
    summary: "a rule has `*` for its verbs or resources",
    explanation: "A wildcard grants every verb or kind, future ones too, and hides that from a reviewer. It is rated as \
        the worst grant that it covers, so `*` on an operator's own API group is `low`.",
    remedy: "List the verbs and resources that are needed; `helm-rbac suggest --account` prints those that are known.",
    run: Run::Elsewhere,
};

const SECRET_READ: Check = Check {
    id: "secret-read",
    family: Family::Excess,
    severity: Severity::High,
    summary: "a subject can read Secrets",
    explanation: "`list` and `watch` return a Secret's contents, as `get` does. The finding is `critical` cluster-wide or \
        in kube-system, `high` in another namespace, `medium` in the account's own, and `low` where the rule is pinned by \
        name. Where the account is known to need the grant, `critical` becomes `medium` and the others `low`.",
    remedy: "Pin the rule with resourceNames.",
    run: Run::Elsewhere,
};

const ESCALATE_OR_BIND: Check = Check {
    id: "escalate-or-bind",
    family: Family::Excess,
    severity: Severity::Critical,
    summary: "a subject can grant permissions that it does not hold",
    explanation: "`escalate` and `bind` turn off the check that stops an account from granting more than it has. With a \
        write verb on roles or bindings, the account can give itself anything within the binding's scope.",
    remedy: "Drop the verb, or pin it with resourceNames.",
    run: Run::Elsewhere,
};

const RISKY: Check = Check {
    id: "risky-grant",
    family: Family::Excess,
    severity: Severity::Medium,
    summary: "a grant gives more power than it seems to",
    explanation: "Any other row of `data/risky-grants.yaml`, such as creating pods, `pods/exec`, `nodes/proxy` or writing \
        webhooks, matched through wildcards, groups and aggregation and rated by its reach. It also covers a binding to \
        `admin` or `edit`, grants to a `default` account or a broad group, roles that aggregate into `view`, `edit` or \
        `admin`, and accounts with a cloud identity. A grant that the account is known to need is `medium` at most.",
    remedy: "Remove the rule, or narrow it to one namespace or by resourceNames.",
    run: Run::Elsewhere,
};
