# Grants that give more power than they seem to. A rule is reported under the worst row that it matches.
#
#   rule       the finding's id, if not risky-grant
#   lets       continues "lets the account ..."
#   on         resources by API group; any one of them with any one of `verbs` matches
#   severity   by reach: [cluster-wide or in kube-system, in another namespace, in the account's own, pinned by name]
#   with       matches only if the account also holds one of these
#   only       matches only a rule that reaches this one object
#   strongNames  names whose pin is no safer than none
#   instead    the safer way

- rule: secret-read
  lets: read Secrets
  on: {"": [secrets]}
  verbs: [get, list, watch]
  severity: [critical, high, medium, low]
  instead: Pin the rule to the Secrets that are needed with resourceNames, or mount them as volumes.
- rule: escalate-or-bind
  lets: write any permission into a role
  on: {rbac.authorization.k8s.io: [clusterroles, roles]}
  verbs: [escalate]
  with: {on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [create, update, patch]}
  severity: [critical, high, high, high]
  instead: Drop `escalate`, and give the account the permissions that the roles it writes contain.
- rule: escalate-or-bind
  lets: bind any role, to itself too
  on: {rbac.authorization.k8s.io: [clusterroles, roles]}
  verbs: [bind]
  with: {on: {rbac.authorization.k8s.io: [clusterrolebindings, rolebindings]}, verbs: [create, update, patch]}
  severity: [critical, high, high, low]
  strongNames: [cluster-admin, admin, edit]
  instead: Pin `bind` to the roles that it must bind with resourceNames.
- rule: escalate-or-bind
  lets: pass the escalation check, once it may also write roles or bindings
  on: {rbac.authorization.k8s.io: [clusterroles, roles]}
  verbs: [escalate, bind]
  severity: [high, medium, medium, low]
  instead: Drop the verb, which does nothing without a write verb.
- lets: act as any user or group
  on: {"": [users, groups]}
  verbs: [impersonate]
  severity: [critical, critical, critical, medium]
  strongNames: ["system:masters", "system:admin", "system:nodes", "kubeadm:cluster-admins", "system:kube-controller-manager"]
  instead: Pin the rule to weak identities with resourceNames.
- lets: act as other ServiceAccounts
  on: {"": [serviceaccounts]}
  verbs: [impersonate]
  severity: [critical, high, high, medium]
- lets: issue tokens for other ServiceAccounts
  on: {"": [serviceaccounts/token]}
  verbs: [create]
  severity: [critical, high, medium, low]
  instead: Pin the rule to the account's own name with resourceNames.
- lets: issue client certificates for any identity
  on: {certificates.k8s.io: [certificatesigningrequests/approval]}
  verbs: [update, patch]
  with: {on: {certificates.k8s.io: [signers]}, verbs: [approve], names: [kubernetes.io/kube-apiserver-client, "kubernetes.io/*"]}
  severity: [critical, critical, critical, high]
  instead: Pin `approve` on signers to your own signer.
- lets: approve certificate requests
  on: {certificates.k8s.io: [certificatesigningrequests/approval]}
  verbs: [update, patch]
  with: {on: {certificates.k8s.io: [signers]}, verbs: [approve]}
  severity: [medium, medium, medium, low]
- lets: reach the kubelet API, and so run commands in every pod of a node
  on: {"": [nodes/proxy]}
  verbs: [get, create]
  severity: [critical, critical, critical, critical]
  instead: For metrics, scrape the kubelet directly with `nodes/metrics` or `nodes/stats`.
- lets: see, change or block every write to the cluster through a webhook
  on: {admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingwebhookconfigurations]}
  verbs: [create, update, patch]
  severity: [critical, critical, critical, high]
  instead: Have cert-manager inject the CA bundle, or at least pin the rule with resourceNames.
- lets: run pods as any account there, with any Secret there
  on:
    "": [pods]
  verbs: [create]
  severity: [critical, high, medium, medium]
- lets: run pods as any account there, with any Secret there
  on:
    "": [replicationcontrollers]
    apps: [deployments, daemonsets, statefulsets, replicasets]
    batch: [jobs, cronjobs]
  verbs: [create, update, patch]
  severity: [critical, high, medium, medium]
- lets: open a shell in pods, and so take their tokens
  on: {"": [pods/exec, pods/attach]}
  verbs: [create, get]
  severity: [critical, high, high, medium]
- lets: add containers to running pods, and so take their tokens
  on: {"": [pods/ephemeralcontainers]}
  verbs: [update, patch]
  severity: [critical, high, high, medium]
- lets: swap the image of running pods
  on: {"": [pods]}
  verbs: [update, patch]
  severity: [high, medium, medium, low]
- lets: replace credentials
  on: {"": [secrets]}
  verbs: [create, update, patch]
  severity: [high, medium, low, low]
- lets: share its rights with others, or take theirs away
  on: {rbac.authorization.k8s.io: [roles, rolebindings, clusterroles, clusterrolebindings]}
  verbs: [create, update, patch, delete, deletecollection]
  severity: [medium, medium, medium, low]
- lets: change the pull secrets and cloud identity of accounts
  on: {"": [serviceaccounts]}
  verbs: [create, update, patch]
  severity: [high, medium, medium, low]
- lets: reach ports that network policies hide
  on: {"": [pods/portforward, pods/proxy, services/proxy]}
  verbs: [create, get]
  severity: [high, medium, medium, low]
- lets: read logs, which leak credentials
  on: {"": [pods/log]}
  verbs: [get]
  severity: [medium, low, low, low]
- lets: steer other workloads' pods onto a chosen node
  on: {"": [nodes, nodes/status]}
  verbs: [update, patch, delete]
  with: {on: {"": [pods, pods/eviction]}, verbs: [delete, create]}
  severity: [high, high, high, medium]
- lets: steer where pods run
  on: {"": [nodes, nodes/status]}
  verbs: [update, patch, delete]
  severity: [medium, medium, medium, low]
- lets: delete namespaces with everything in them
  on: {"": [namespaces]}
  verbs: [delete]
  severity: [high, medium, medium, low]
- lets: cause outages by deleting objects
  on:
    "": [pods, secrets, services]
    apps: [deployments, daemonsets, statefulsets]
  verbs: [delete, deletecollection]
  severity: [high, medium, low, low]
- lets: evict pods
  on: {"": [pods/eviction]}
  verbs: [create]
  severity: [high, medium, low, low]
- lets: hide what happened by deleting events
  on: {"": [events], events.k8s.io: [events]}
  verbs: [delete, deletecollection]
  severity: [low, low, low, low]
- lets: turn admission policies off
  on:
    admissionregistration.k8s.io:
      [validatingadmissionpolicies, validatingadmissionpolicybindings, mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    kyverno.io: [clusterpolicies, policies, policyexceptions]
    policies.kyverno.io: [validatingpolicies, mutatingpolicies, policyexceptions]
    templates.gatekeeper.sh: [constrainttemplates]
    config.gatekeeper.sh: [configs]
  verbs: [create, update, patch, delete]
  severity: [high, medium, medium, medium]
- lets: redirect an API group
  on: {apiregistration.k8s.io: [apiservices]}
  verbs: [create, update, patch]
  severity: [high, high, high, medium]
- lets: change or delete CRDs, and with them all their objects
  on: {apiextensions.k8s.io: [customresourcedefinitions]}
  verbs: [create, update, patch, delete]
  severity: [medium, medium, medium, low]
- lets: mount a node's disk through a hostPath volume
  on: {"": [persistentvolumes]}
  verbs: [create]
  with: {on: {"": [pods], apps: [deployments, daemonsets, statefulsets], batch: [jobs]}, verbs: [create]}
  severity: [high, high, high, medium]
- lets: redirect or expose other tenants' storage
  on: {"": [persistentvolumes], storage.k8s.io: [storageclasses, csidrivers, volumeattachments]}
  verbs: [create, update, patch]
  severity: [medium, medium, medium, low]
- lets: redirect traffic
  on:
    "": [services, endpoints]
    discovery.k8s.io: [endpointslices]
    networking.k8s.io: [ingresses]
    gateway.networking.k8s.io: [gateways, httproutes]
  verbs: [create, update, patch]
  severity: [high, medium, low, info]
- lets: intercept traffic by setting a load balancer's address
  on: {"": [services/status]}
  verbs: [update, patch]
  severity: [medium, low, low, info]
- lets: intercept traffic by setting a pod's address
  on: {"": [pods/status]}
  verbs: [update, patch]
  severity: [low, low, low, info]
- lets: lift network isolation
  on: {networking.k8s.io: [networkpolicies]}
  verbs: [create, update, patch, delete]
  severity: [high, medium, low, low]
- lets: map any AWS identity to a cluster admin on EKS
  on: {"": [configmaps]}
  verbs: [update, patch]
  only: {namespace: kube-system, name: aws-auth}
  severity: [critical, null, null, critical]
  instead: Pin the rule to the ConfigMaps that are needed with resourceNames.
- lets: rewrite the cluster's DNS
  on: {"": [configmaps]}
  verbs: [update, patch]
  only: {namespace: kube-system, name: coredns}
  severity: [high, null, null, high]
- lets: change the configuration of other programs
  on: {"": [configmaps]}
  verbs: [create, update, patch]
  severity: [medium, medium, low, info]
- lets: change a namespace's labels, and so its Pod Security level
  on: {"": [namespaces]}
  verbs: [update, patch]
  severity: [medium, medium, medium, low]
- lets: take over leader elections
  on: {coordination.k8s.io: [leases]}
  verbs: [update, patch]
  severity: [high, low, null, null]
  instead: Grant leases in the account's own namespace, or pin the rule with resourceNames.
- lets: weaken sandboxing or availability
  on:
    node.k8s.io: [runtimeclasses]
    flowcontrol.apiserver.k8s.io: [flowschemas, prioritylevelconfigurations]
    policy: [poddisruptionbudgets]
    apps: [deployments/scale, statefulsets/scale]
  verbs: [create, update, patch]
  severity: [medium, low, low, info]
- lets: run privileged pods on clusters before 1.25
  on: {policy: [podsecuritypolicies]}
  verbs: [use]
  severity: [low, low, low, info]
- lets: borrow the rights or data of a stronger controller
  on: {argoproj.io: [applications, applicationsets], cert-manager.io: [clusterissuers], k3s.cattle.io: [etcdsnapshotfiles]}
  verbs: [create, update, patch]
  severity: [high, medium, medium, medium]
- lets: map the cluster
  on:
    "": [configmaps, events]
    rbac.authorization.k8s.io: [roles, rolebindings, clusterroles, clusterrolebindings]
    admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list, watch]
  severity: [info, null, null, null]
- lets: probe tokens and permissions
  on: {authentication.k8s.io: [tokenreviews], authorization.k8s.io: [subjectaccessreviews]}
  verbs: [create]
  severity: [info, null, null, null]
