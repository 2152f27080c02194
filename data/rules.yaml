# What each rule means, for `helm-rbac rules`, docs/rules.md and SARIF.
#
#   summary      continues "Reports that ..."
#   explanation  a paragraph of Markdown: what is detected, why it matters, and what is left alone
#   remedy       the fix, for a finding that has no more exact one

missing-permission:
  summary: a workload needs a permission that its ServiceAccount lacks
  explanation: >-
    The API server would answer a request of this account with a 403. The message says who asks, what for, and whether
    the refusal fails, hangs or passes in silence. A hook has only the grants that exist when it runs. The finding is
    `medium` where the resource's plural is a guess or only the chart's shape suggests the need,
    and `info` where the values hand RBAC to the user or the account is
    bound to a role that is not in the input.
  remedy: Add the rule to a role that is bound to the account.

missing-token:
  summary: a pod calls the API, but has no ServiceAccount token
  explanation: >-
    `automountServiceAccountToken` is false for the pod or its account, and no volume supplies a token. The pod cannot
    authenticate, so its grants are of no use.
  remedy: >-
    Set `automountServiceAccountToken: true` in the pod's spec.

missing-account:
  summary: a pod runs as a ServiceAccount that does not exist
  explanation: >-
    The API server refuses a pod whose ServiceAccount is absent, so the workload never starts. A hook has only the
    accounts that exist when it runs. The finding is `info` where a value names the account and the chart is not told to
    create it.
  remedy: Create the ServiceAccount, or pass it with --with if the cluster has it.

dangling-binding:
  summary: a binding refers to a role or subject that is not there
  explanation: >-
    The API server accepts a binding to an absent role or account, and the binding grants nothing. The finding is `high`
    where the reference is evidently meant for an object of the release: it has the wrong kind, namespace or spelling,
    or is named after the release. So is a binding that Helm creates only after the hook that it is for. A role or
    account that the cluster may have is `low`, or `info` if a value names it.
  remedy: Correct the reference, or pass the object with --with if the cluster has it.

ineffective-rule:
  summary: a rule does not grant what it appears to
  explanation: >-
    The authorizer compares strings exactly, and the API server accepts any. So these match nothing: a misspelt or
    singular resource or verb, the wrong API group, a pattern such as `pods/*`, a cluster-scoped kind under a
    RoleBinding, `create` pinned by name, and a name that has drifted from its object. The finding is `low` where
    another rule grants the same, or the account is known not to need it. Unknown API groups, and a retired group beside
    the live one, are left alone.
  remedy: Correct the rule, or remove it if nothing needs it.

invalid-rbac:
  summary: the API server rejects a role or binding, or drops one of its keys
  explanation: >-
    A rejected object fails the install. An unknown key fails it on Helm 4; Helm 3 only warns, and the server drops the
    key. That is `high` in a rule, where `resourceName` for `resourceNames` grants every name, and `medium` elsewhere.
  remedy: Correct the field.

duplicate-object:
  summary: the release has two objects of one kind, namespace and name
  explanation: >-
    Only one of the two can exist, so the install fails or one silently replaces the other, with its rules or subjects.
    Names often collide once they are cut to 63 characters. The finding is `high` for roles, bindings and accounts, and
    `medium` for other kinds. A hook may share its name with an ordinary object, or with a hook of other events.
  remedy: Rename one of the two, or merge them.

upgrade-blocked:
  summary: an account that upgrades its own release cannot apply a change
  explanation: >-
    An upgrade starts with the grants of the revision that is running, so a rule that arrives with the change can come
    too late. The finding says where Helm stops, whether the rollback fails too, and whether an admin must apply the
    change once. It is `high` for a change of the chart, which `diff` simulates, and `medium` for a change of values
    between neighbouring variants.
  remedy: Have an admin apply this change once.

upgrade-orphans:
  summary: an upgrade exits 0 and leaves behind objects that it should delete
  explanation: >-
    Helm skips, with no error, a dropped object that it cannot read, and Helm 3 also one that it cannot delete. Roles go
    before workloads, so an account often loses the permission in the same upgrade. The objects keep running, and no
    later upgrade or uninstall knows of them.
  remedy: Keep `get` and `delete` on these objects for one more release, or have an admin delete them.

helm4-wait:
  summary: an account that works under Helm 3 would fail under Helm 4's way of waiting
  explanation: >-
    Helm 4's `--wait` and `--atomic`, and its wait for hooks, list and watch every kind in the release, and
    `resourceNames` cannot authorize that. For one Secret it must read all in the namespace. The upgrade that brings
    Helm 4 still runs Helm 3 and passes; the next one fails. The finding is `low` where the config, rather than an
    image, says that the account runs Helm 3.
  remedy: When the image moves to Helm 4, pass --wait=legacy, which needs only what Helm 3 does.

unbound-role:
  summary: no binding refers to a role
  explanation: >-
    The role grants nothing. Either it is left over, or its binding sits behind another condition and an account goes
    without. Roles that take part in aggregation, roles that a program is told to bind, and those that kubebuilder
    generates for admins are left alone.
  remedy: Render a binding under the same condition as the role, or remove the role.

unused-account:
  summary: no pod runs as a ServiceAccount
  explanation: >-
    Either the account is left over, or a pod lacks its `serviceAccountName` and runs as `default`, without the
    account's grants. An account that a custom resource, a flag, a config file, a token Secret or the config's needs
    refer to is in use.
  remedy: Set `serviceAccountName` on the pod that it is for, or remove the account and its bindings.

cluster-admin:
  summary: a subject holds every permission
  explanation: >-
    A binding to `cluster-admin`, or a cluster-wide rule with `*` verbs on `*` resources. Whoever takes the account's
    token owns the cluster. Under a RoleBinding outside kube-system it reaches one namespace, and is `high`.
  remedy: Bind a role with only the rules that are needed; `helm-rbac suggest --account` prints one.

wildcard-grant:
  summary: a rule has `*` for its verbs or resources
  explanation: >-
    A wildcard grants every verb or kind, future ones too, and hides that from a reviewer. It is rated as the worst
    grant that it covers, so `*` on an operator's own API group is `low`.
  remedy: List the verbs and resources that are needed; `helm-rbac suggest --account` prints those that are known.

secret-read:
  summary: a subject can read Secrets
  explanation: >-
    `list` and `watch` return a Secret's contents, as `get` does. The finding is `critical` cluster-wide or in
    kube-system, `high` in another namespace, `medium` in the account's own, and `low` where the rule is pinned by name.
    Where the account is known to need the grant, `critical` becomes `medium` and the others `low`.
  remedy: Pin the rule with resourceNames.

escalate-or-bind:
  summary: a subject can grant permissions that it does not hold
  explanation: >-
    `escalate` and `bind` turn off the check that stops an account from granting more than it has. With a write verb on
    roles or bindings, the account can give itself anything within the binding's scope.
  remedy: Drop the verb, or pin it with resourceNames.

risky-grant:
  summary: a grant gives more power than it seems to
  explanation: >-
    Any other row of `data/risky-grants.yaml`, such as creating pods, `pods/exec`, `nodes/proxy` or writing webhooks,
    matched through wildcards, groups and aggregation and rated by its reach. It also covers a binding to `admin` or
    `edit`, grants to a `default` account or a broad group, roles that aggregate into `view`, `edit` or `admin`, and
    accounts with a cloud identity. A grant that the account is known to need is `medium` at most.
  remedy: Remove the rule, or narrow it to one namespace or by resourceNames.

escalation-path:
  summary: an account can work its way to cluster-admin, a node or a stronger account
  explanation: >-
    The shortest route by the steps of `data/escalation-steps.yaml`, such as running a pod as another account, opening a
    shell in its pod, or taking its token. A route to cluster-admin is `high`, and one to a node or to an account with a
    grave grant is `medium`. It is one level lower if the account is known to need the first step's grant, or if the
    route depends on what the input does not settle, such as Pod Security.
  remedy: Remove or narrow the grant of the first step.

unused-grant:
  summary: a rule grants more than any variant needs
  explanation: >-
    An account whose Go source has no gap is judged by whole resources. Else only one whose needs are `complete` is: a
    rule is reported for the permissions that no variant uses,
    and for those that are wider than their use: a wildcard, cluster-wide where a namespace would do, or any name where
    one would do. Optional requests count as used, and so do create and delete on the kinds that a self-upgrading
    account manages. The finding is `medium` where the fix takes a dangerous grant away.
  remedy: Narrow the rule to what is used; `helm-rbac suggest --account` prints the whole role.

pod-security:
  summary: a pod breaks the Pod Security level of its namespace
  explanation: >-
    Pod Security admission refuses the pod, so its Deployment or Job installs and then creates nothing. The level and
    policy version come from the Namespace's labels, else from `--pod-security`; with neither, nothing is checked. The
    pod is judged after what its SCC and any Kyverno rule in the input fill in. A level that the namespace only warns
    about or audits gives `low`.
  remedy: Change the fields, or run the pod in a namespace with a lower level.

mutate-only-control:
  summary: a policy adds a hardening field only if absent, and nothing enforces it
  explanation: >-
    `+(hostUsers): false` fills in a missing key and leaves an explicit `true` alone, without an error or a report. The
    finding names a pod that the mutation covers and that no enforcing validate rule does: because there is none, it
    only audits, or its `match` and `exclude` differ. Fields that commonly serve as mere defaults, such as
    `runAsNonRoot`, give `low`.
  remedy: Add a validate rule with the same match and exclude, set to Enforce.

user-namespace-opt-out:
  summary: >-
    a pod sets `hostUsers: true` in a namespace that opts into user namespaces
  explanation: >-
    A policy adds or requires `hostUsers: false` for this pod, or its Namespace has a label that the config lists under
    `admission.userNamespaceLabels`. An explicit `true` keeps the node's users without a trace, or is refused (`high`)
    where a rule enforces the field. A pod that the policy excludes is left alone.
  remedy: >-
    Set `hostUsers: false`, or leave the field out of the template unless a value sets it.

user-namespace-conflict:
  summary: a pod's `hostUsers` cannot work with its other fields
  explanation: >-
    The API server rejects `hostUsers: false` beside `hostNetwork`, `hostPID`, `hostIPC` or `volumeDevices`, and
    `procMount: Unmasked` without it. A user or group above 65535, stated or assigned by an SCC, lies outside the user
    namespace unless the kubelet raises `idsPerPod`, and is `medium`.
  remedy: Remove those fields, or change `hostUsers`.

scc-denied:
  summary: a pod fits no OpenShift SCC that its account may use
  explanation: >-
    Checked with `--platform openshift`, and wherever the input has an SCC. The finding names the fields that the
    nearest usable SCC refuses, and the narrowest SCC that fits. `openshift.io/required-scc` narrows the choice to one.
    A bare Pod is `medium`, since its creator's SCCs count too; an account with a grant that is not in the input is
    `info`.
  remedy: Remove those fields, which OpenShift fills in, or grant `use` of an SCC that fits.

scc-excess:
  summary: an account may use a stronger SCC than any of its pods needs
  explanation: >-
    The release grants an SCC, through RBAC or the SCC's `users` and `groups`, though each pod of the subject fits one
    that permits strictly less. It is `high` where the SCC reaches the node and no pod needs to, and `low` where the
    surplus is minor or an image may rely on running as root. An account with no pod in the release, or one that creates
    pods or bindings and so may need the SCC for those, is left alone.
  remedy: Grant the narrower SCC instead.

policy-input-writable:
  summary: a subject can rewrite the allow list that a policy reads
  explanation: >-
    A policy is only as strong as the RBAC on its inputs. The finding gives the binding, role and rule through which the
    subject can create, change or delete the ConfigMap, and what any guard policy does about it. It is `info` where a
    guard blocks every such write, and `medium` where the guard exempts the subject or cannot be worked out, the policy
    only audits, or the subject can only break the policy rather than widen it.
  remedy: Pin the rule with resourceNames, move the list out of the subject's reach, or guard it with a policy.

policy-input-governed:
  summary: a policy reads its allow list from a namespace that it governs
  explanation: >-
    Whoever deploys to a namespace can usually write its ConfigMaps, and so can add themselves to the list. It is `high`
    where an enforcing policy reads the list from the namespace of each request, as a `paramRef` with no namespace does.
  remedy: >-
    Keep the list in one namespace that tenants cannot write to, name that namespace, and exclude it from the policy.

policy-input-missing:
  summary: a policy reads a ConfigMap that is not shipped with it
  explanation: >-
    Until the list exists, the policy refuses every request that it matches; or, if it fails open, none. And whoever
    creates the list first decides what it allows. A policy that only audits gives `medium`, and a list that each
    namespace is to supply `low`.
  remedy: Ship the ConfigMap with the policy. If the cluster has it, pass it with --with.

policy-input-wildcard:
  summary: an allow list that a policy reads holds `*`
  explanation: >-
    Kyverno's conditions treat list entries as wildcards, so `*` allows everything. In CEL it is an ordinary string
    unless the expression gives it a meaning, and the finding is `medium`. Keys that the policy does not read, and lists
    of what is forbidden, are left alone.
  remedy: List the allowed values.

windows-placement:
  summary: nothing puts a Windows pod on a Windows node
  explanation: >-
    The scheduler ignores `os.name`, and a toleration only permits a node. It takes `kubernetes.io/os: windows` or a
    `windows-build` constraint, in a node selector, in every required affinity term or in the pod's RuntimeClass. A pod
    counts as Windows by `os.name`, HostProcess or its image; by a gMSA spec alone the finding is `medium`, and by a
    user name or toleration `low`. A RuntimeClass that is not in the input gives `info`.
  remedy: Add this to the pod's spec.

windows-invalid-field:
  summary: the API server rejects a pod's Windows settings
  explanation: >-
    Linux-only fields beside `os.name: windows`, `windowsOptions` beside `os.name: linux`, a malformed user or
    credential spec name, and HostProcess that lacks `hostNetwork` or is not the same for every container.
    `ContainerAdministrator` with `runAsNonRoot: true` passes the API server and is refused by the kubelet, and is
    `medium`.
  remedy: Remove or correct those fields.

host-process:
  summary: a Windows pod runs as a process of the node
  explanation: >-
    A HostProcess container has the node's files and network, with the rights of its `runAsUserName`. The finding
    gathers what a reviewer needs: where it is set, `hostNetwork`, the identity, placement, the namespace's Pod Security
    level and the account's RBAC. `NT AUTHORITY\SYSTEM` is `high`, NetworkService or an unstated identity `medium`, and
    Local service or a local group `low`.
  remedy: Run it as the weakest identity that works.

gmsa-wildcard:
  summary: >-
    `use` of gMSA credential specs is granted on every spec, or to a broad group
  explanation: >-
    `use` of a GMSACredentialSpec lets a pod act as that Active Directory account. Without resourceNames it covers every
    spec, present and future; given to a group of accounts, it covers every pod in it. Named specs for the accounts of
    one namespace are `medium`. The gMSA webhook's own account, which needs every spec, is left alone.
  remedy: Grant `use` to the pod's own ServiceAccount, with the spec's name in resourceNames.

gmsa-unchecked:
  summary: a pod's gMSA credential spec does not go through the webhook's check
  explanation: >-
    Only the gMSA webhook checks `use` and fills in a named spec. It never reads init containers, skips some namespaces,
    rejects an inline spec that has no name or differs from the named one, and fails on a spec that does not exist.
    Where the input does not show the webhook at all, the finding is `info`.
  remedy: Name the spec with `gmsaCredentialSpecName` in the pod's `securityContext`, and let the webhook fill it in.

unverified-change:
  summary: a changed line can bear on permissions, and no variant renders it
  explanation: >-
    `diff` spends its first renders on each changed line, helper and default that can bear on RBAC, a pod's account or
    its program. Where it finds no values that reach one, it cannot say what the change does.
  remedy: >-
    Add a variant that renders it: a `ci/NAME-values.yaml` file in the chart, or an entry under `matrix.variants`
    in .helm-rbac.yaml.

stale-suppression:
  summary: a suppression has expired, has no reason, or matches nothing
  explanation: >-
    A suppression that matches nothing would hide a later finding that nobody has reviewed. One that has expired, or an
    annotation with no reason, hides nothing, so its finding is reported again.
  remedy: Remove the suppression, or review it and renew it.
