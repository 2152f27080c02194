# Namespaces whose requests a default install of Kyverno never sees. The last is its own.
skippedNamespaces: [kube-system, kube-public, kube-node-lease, kyverno]

# The fields whose add-if-absent mutation is a security control.
#   hardened   the value that hardens; a map must be contained in what the policy adds
#   undoing    a value with which a pod undoes it
#   standard   the Pod Security level that already refuses that value
#   isolates   it is the boundary between pod and node, rather than a default that helps pods pass other checks
#   pattern    Kyverno's pattern for the field, to paste
hardening:
  hostUsers: {hardened: false, undoing: true, isolates: true, pattern: "=(hostUsers): false"}
  hostNetwork: {hardened: false, undoing: true, standard: baseline, isolates: true, pattern: "=(hostNetwork): false"}
  hostPID: {hardened: false, undoing: true, standard: baseline, isolates: true, pattern: "=(hostPID): false"}
  hostIPC: {hardened: false, undoing: true, standard: baseline, isolates: true, pattern: "=(hostIPC): false"}
  privileged: {hardened: false, undoing: true, standard: baseline, isolates: true, pattern: "=(privileged): false"}
  runAsNonRoot: {hardened: true, undoing: false, standard: restricted, pattern: "=(runAsNonRoot): true"}
  allowPrivilegeEscalation:
    {hardened: false, undoing: true, standard: restricted, pattern: "=(allowPrivilegeEscalation): false"}
  seccompProfile:
    hardened: {type: RuntimeDefault}
    undoing: {type: Unconfined}
    standard: baseline
    pattern: '=(seccompProfile): {type: "RuntimeDefault | Localhost"}'
  capabilities:
    hardened: {drop: [ALL]}
    undoing: {drop: []}
    standard: restricted
    pattern: "=(capabilities): {drop: [ALL]}"
