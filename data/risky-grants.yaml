# Grants that give more power than they seem to.

# Annotations that tie a ServiceAccount to an identity in a cloud.
cloudIdentities:
  - {annotation: eks.amazonaws.com/role-arn, lets: act in the AWS account}
  - {annotation: iam.gke.io/gcp-service-account, lets: act in the Google Cloud project}
  - {annotation: azure.workload.identity/client-id, lets: act in the Azure tenant}

# Each permission is reported under the worst row that it matches.
#
#   id           names the risk in fingerprints and baselines, so it must not change; rows of one risk share it
#   rule         the finding's id, if not risky-grant
#   lets         continues "lets the account ..."
#   grant        any one of `verbs` on any one of the resources in `on`; with `names`, a pinned rule must have one;
#                `versions` gives the Kubernetes versions in which a verb has the effect, if not all
#   with         the account must also hold each of these, and the reach is what they all have in common
#   onlyIn       the rule must reach this namespace
#   severity     by reach: [cluster-wide or in kube-system, in another namespace, in the account's own, pinned by name]
#   strongNames  names whose pin is no safer than none
#   instead      the safer way; `isOwnNamespaceEnough` says that it needs no word on other namespaces
#   pin          the safer way by resourceNames, which is offered only where a pin would work
grants:
- id: read-secrets
  rule: secret-read
  lets: read Secrets
  grant: {on: {"": [secrets]}, verbs: [get, list, watch]}
  severity: [critical, high, medium, low]
  instead: Mount the Secrets that are needed as volumes, or give the program a namespace that holds only its own.
  pin: If it must use the API, pin the rule to their names with resourceNames.
- id: escalate
  rule: escalate-or-bind
  lets: write any permission into a role
  grant: {on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [escalate]}
  with: [{on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [create, update, patch]}]
  severity: [critical, high, high, high]
  instead: Drop `escalate`, and give the account the permissions that the roles it writes contain.
- id: bind
  rule: escalate-or-bind
  lets: bind any role, to itself too
  grant: {on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [bind]}
  with: [{on: {rbac.authorization.k8s.io: [clusterrolebindings, rolebindings]}, verbs: [create, update, patch]}]
  severity: [critical, high, high, low]
  strongNames: [cluster-admin, admin, edit]
  pin: Pin `bind` to the roles that it must bind with resourceNames.
- id: escalate-or-bind-alone
  rule: escalate-or-bind
  lets: pass the escalation check, once it may also write roles or bindings
  grant: {on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [escalate, bind]}
  severity: [high, medium, medium, low]
  instead: Drop the verb, which does nothing without a write verb.
- id: impersonate-users
  lets: act as any user or group
  grant: {on: {"": [users, groups]}, verbs: [impersonate]}
  severity: [critical, critical, critical, medium]
  strongNames: ["system:masters", "system:admin", "system:nodes", "kubeadm:cluster-admins", "system:kube-controller-manager"]
  pin: Pin the rule to weak identities with resourceNames.
- id: impersonate-accounts
  lets: act as other ServiceAccounts
  grant: {on: {"": [serviceaccounts]}, verbs: [impersonate]}
  severity: [critical, high, high, medium]
# Constrained impersonation takes two rules: one says as whom, and the other for which requests. It is on from 1.36,
# and counts for every version, since the grant takes effect when the cluster is upgraded.
- id: secrets-as-accounts
  lets: read Secrets as other ServiceAccounts
  grant: &as-accounts {on: {authentication.k8s.io: [serviceaccounts]}, verbs: ["impersonate:serviceaccount"]}
  with:
    - on: {"": [secrets]}
      verbs: ["impersonate-on:serviceaccount:get", "impersonate-on:serviceaccount:list", "impersonate-on:serviceaccount:watch"]
  severity: [critical, high, medium, medium]
- id: pods-as-accounts
  lets: run pods, open shells or take tokens as other ServiceAccounts
  grant: *as-accounts
  with:
    - on: &takeover
        "": [pods, pods/attach, pods/ephemeralcontainers, pods/exec, serviceaccounts/token]
        apps: [daemonsets, deployments, replicasets, statefulsets]
        batch: [cronjobs, jobs]
        rbac.authorization.k8s.io: [clusterrolebindings, clusterroles, rolebindings, roles]
      verbs: ["impersonate-on:serviceaccount:create", "impersonate-on:serviceaccount:update", "impersonate-on:serviceaccount:patch"]
  severity: [critical, high, high, medium]
- id: act-as-accounts
  lets: act as other ServiceAccounts, in the requests that its `impersonate-on` rules allow
  grant: *as-accounts
  severity: [medium, medium, low, low]
- id: secrets-as-users
  lets: read Secrets as any user or group
  grant: &as-users {on: {authentication.k8s.io: [users, groups]}, verbs: ["impersonate:user-info"]}
  with:
    - on: {"": [secrets]}
      verbs: ["impersonate-on:user-info:get", "impersonate-on:user-info:list", "impersonate-on:user-info:watch"]
  severity: [critical, high, medium, medium]
  strongNames: &strong-users ["system:admin", "kubeadm:cluster-admins", "system:kube-controller-manager"]
- id: pods-as-users
  lets: run pods, open shells or take tokens as any user or group
  grant: *as-users
  with:
    - {on: *takeover, verbs: ["impersonate-on:user-info:create", "impersonate-on:user-info:update", "impersonate-on:user-info:patch"]}
  severity: [critical, high, high, medium]
  strongNames: *strong-users
- id: act-as-users
  lets: act as any user or group, in the requests that its `impersonate-on` rules allow
  grant: *as-users
  severity: [medium, medium, medium, low]
- id: secrets-as-nodes
  lets: read the Secrets and take the tokens of any pod, by acting as its node
  grant: &as-nodes {on: {authentication.k8s.io: [nodes]}, verbs: ["impersonate:arbitrary-node"]}
  with:
    - on: {"": [secrets, serviceaccounts/token]}
      verbs: ["impersonate-on:arbitrary-node:get", "impersonate-on:arbitrary-node:list", "impersonate-on:arbitrary-node:watch",
              "impersonate-on:arbitrary-node:create"]
  severity: [critical, high, medium, high]
  instead: Use `impersonate:associated-node`, which reaches only the node that the pod runs on.
- id: act-as-nodes
  lets: act as any node, in the requests that its `impersonate-on` rules allow
  grant: *as-nodes
  severity: [medium, medium, medium, low]
- id: secrets-as-own-node
  lets: read the Secrets and take the tokens of the pods on its own node
  grant: {on: {authentication.k8s.io: [nodes]}, verbs: ["impersonate:associated-node"], names: []}
  with:
    - on: {"": [secrets, serviceaccounts/token]}
      verbs: ["impersonate-on:associated-node:get", "impersonate-on:associated-node:list",
              "impersonate-on:associated-node:watch", "impersonate-on:associated-node:create"]
  severity: [high, medium, low, null]
- id: issue-tokens
  lets: issue tokens for other ServiceAccounts
  grant: {on: {"": [serviceaccounts/token]}, verbs: [create]}
  severity: [critical, high, medium, low]
  pin: Pin the rule to the account's own name with resourceNames.
- id: issue-certificates
  lets: issue client certificates for any identity
  grant: {on: {certificates.k8s.io: [certificatesigningrequests/approval]}, verbs: [update, patch]}
  with:
    - {on: {certificates.k8s.io: [certificatesigningrequests]}, verbs: [create]}
    - {on: {certificates.k8s.io: [signers]}, verbs: [approve], names: [kubernetes.io/kube-apiserver-client, "kubernetes.io/*"]}
  severity: [critical, critical, critical, high]
  pin: Pin `approve` on signers to your own signer.
- id: approve-client-certificates
  lets: approve requests for client certificates
  grant: {on: {certificates.k8s.io: [certificatesigningrequests/approval]}, verbs: [update, patch]}
  with: [{on: {certificates.k8s.io: [signers]}, verbs: [approve], names: [kubernetes.io/kube-apiserver-client, "kubernetes.io/*"]}]
  severity: [high, high, high, medium]
- id: approve-certificates
  lets: approve certificate requests, given `approve` on their signer
  grant: {on: {certificates.k8s.io: [certificatesigningrequests/approval]}, verbs: [update, patch]}
  severity: [medium, medium, medium, low]
- id: node-certificates
  lets: obtain the client certificate of any node, which is approved without review
  grant: {on: {certificates.k8s.io: [certificatesigningrequests/nodeclient]}, verbs: [create], names: []}
  with: [{on: {certificates.k8s.io: [certificatesigningrequests]}, verbs: [create]}]
  severity: [critical, critical, critical, null]
- id: trust-bundles
  lets: change which certificates the pods of the cluster trust
  grant: {on: {certificates.k8s.io: [signers]}, verbs: [attest]}
  with: [{on: {certificates.k8s.io: [clustertrustbundles]}, verbs: [create, update, patch]}]
  severity: [high, high, high, low]
  pin: Pin `attest` to your own signer.
- id: kubelet-api
  lets: reach the kubelet API, and so run commands in every pod of a node
  grant: {on: {"": [nodes/proxy]}, verbs: [get, create]}
  severity: [critical, critical, critical, critical]
  instead: For metrics, scrape the kubelet directly with `nodes/metrics` or `nodes/stats`.
- id: node-logs
  lets: read the logs of a node and of every pod on it, which leak credentials
  grant: {on: {"": [nodes/log]}, verbs: [get]}
  severity: [high, high, high, medium]
  instead: Read `pods/log` in the namespaces that matter.
- id: checkpoints
  lets: write the memory of any container to its node's disk
  grant: {on: {"": [nodes/checkpoint]}, verbs: [create]}
  severity: [high, high, high, medium]
- id: write-webhooks
  lets: see, change or block every write to the cluster through a webhook
  grant:
    on: {admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingwebhookconfigurations]}
    verbs: [create, update, patch]
  severity: [critical, critical, critical, high]
  instead: Ship the webhook configurations in the chart, and have cert-manager inject the CA bundle.
  pin: Failing that, pin the rule to their names with resourceNames.
- id: edit-mutating-policies
  lets: change every write to the cluster through an admission policy
  grant: {on: {admissionregistration.k8s.io: [mutatingadmissionpolicies]}, verbs: [update, patch]}
  severity: [critical, critical, critical, high]
- id: add-mutating-policies
  lets: change every write to the cluster through an admission policy of its own
  grant: {on: {admissionregistration.k8s.io: [mutatingadmissionpolicies]}, verbs: [create]}
  with: [{on: {admissionregistration.k8s.io: [mutatingadmissionpolicybindings]}, verbs: [create, update, patch]}]
  severity: [critical, critical, critical, high]
- id: delete-webhooks
  lets: turn admission webhooks off
  grant:
    on: {admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingwebhookconfigurations]}
    verbs: [delete, deletecollection]
  severity: [high, high, high, low]
  pin: Pin `delete` to the chart's own webhook configurations with resourceNames.
- id: run-pods
  lets: run pods as any account there, with any Secret there
  grant: {on: {"": [pods]}, verbs: [create]}
  severity: [critical, high, medium, medium]
- id: run-pods
  lets: run pods as any account there, with any Secret there
  grant:
    on:
      "": [replicationcontrollers]
      apps: [deployments, daemonsets, statefulsets, replicasets]
      apps.openshift.io: [deploymentconfigs]
      batch: [jobs, cronjobs]
    verbs: [create, update, patch]
  severity: [critical, high, medium, medium]
- id: pod-shell
  lets: open a shell in pods, and so take their tokens
  grant: {on: {"": [pods/exec, pods/attach]}, verbs: [create, get], versions: {get: {until: 34}}}
  severity: [critical, high, high, medium]
- id: ephemeral-containers
  lets: add containers to running pods, and so take their tokens
  grant: {on: {"": [pods/ephemeralcontainers]}, verbs: [update, patch]}
  severity: [critical, high, high, medium]
- id: edit-pods
  lets: swap the image of running pods
  grant: {on: {"": [pods]}, verbs: [update, patch]}
  severity: [high, medium, medium, low]
- id: token-secrets
  lets: obtain the token of any account there, since it can also read Secrets
  grant: {on: {"": [secrets]}, verbs: [create]}
  with: [{on: {"": [secrets]}, verbs: [get, list, watch], names: []}]
  severity: [critical, high, null, null]
- id: write-secrets
  lets: replace credentials
  grant: {on: {"": [secrets]}, verbs: [create, update, patch]}
  severity: [high, medium, low, low]
# The answer to each of these holds the objects, and a dry run changes nothing.
- id: secrets-by-patch
  lets: read any Secret whose name it knows, from the answer to a patch
  grant: {on: {"": [secrets]}, verbs: [patch]}
  severity: [high, high, low, low]
- id: secrets-by-deletecollection
  lets: read Secrets, from the answer to `deletecollection`
  grant: {on: {"": [secrets]}, verbs: [deletecollection]}
  severity: [critical, high, medium, null]
  instead: Grant `delete` alone.
- id: write-rbac
  lets: share its rights with others, or take theirs away
  grant:
    on: {rbac.authorization.k8s.io: [roles, rolebindings, clusterroles, clusterrolebindings]}
    verbs: [create, update, patch, delete, deletecollection]
  severity: [medium, medium, medium, low]
- id: write-accounts
  lets: change the pull secrets and cloud identity of accounts
  grant: {on: {"": [serviceaccounts]}, verbs: [create, update, patch]}
  severity: [high, medium, medium, low]
- id: port-forward
  lets: reach ports that network policies hide
  grant: {on: {"": [pods/portforward]}, verbs: [create, get], versions: {get: {until: 34}}}
  severity: [high, medium, medium, low]
- id: proxy
  lets: send requests to pods that network policies hide
  grant: {on: {"": [pods/proxy, services/proxy]}, verbs: [get, create, update, patch, delete]}
  severity: [high, medium, medium, low]
- id: read-logs
  lets: read logs, which leak credentials
  grant: {on: {"": [pods/log]}, verbs: [get]}
  severity: [medium, low, low, low]
- id: move-pods
  lets: steer other workloads' pods onto a chosen node
  grant: {on: {"": [nodes, nodes/status]}, verbs: [update, patch, delete, deletecollection]}
  with: [{on: {"": [pods]}, verbs: [delete, deletecollection]}]
  severity: [high, medium, medium, medium]
- id: move-pods
  lets: steer other workloads' pods onto a chosen node
  grant: {on: {"": [nodes, nodes/status]}, verbs: [update, patch, delete, deletecollection]}
  with: [{on: {"": [pods/eviction]}, verbs: [create]}]
  severity: [high, medium, medium, medium]
- id: write-nodes
  lets: steer where pods run
  grant: {on: {"": [nodes, nodes/status]}, verbs: [update, patch, delete, deletecollection]}
  severity: [medium, medium, medium, low]
- id: bind-pods
  lets: put other workloads' pods on a chosen node
  grant: {on: {"": [bindings, pods/binding]}, verbs: [create]}
  severity: [medium, low, low, low]
- id: delete-namespaces
  lets: delete namespaces with everything in them
  grant: {on: {"": [namespaces]}, verbs: [delete]}
  severity: [high, medium, medium, low]
- id: delete-workloads
  lets: cause outages by deleting objects
  grant:
    on:
      "": [pods, replicationcontrollers, secrets, services]
      apiregistration.k8s.io: [apiservices]
      apps: [deployments, daemonsets, replicasets, statefulsets]
    verbs: [delete, deletecollection]
  severity: [high, medium, low, low]
- id: evict-pods
  lets: evict pods
  grant: {on: {"": [pods/eviction]}, verbs: [create]}
  severity: [high, medium, low, low]
- id: delete-events
  lets: hide what happened by deleting events or logs
  grant: {on: {"": [events, pods/log], events.k8s.io: [events]}, verbs: [delete, deletecollection]}
  severity: [low, low, low, low]
- id: disable-policies
  lets: turn admission policies off
  grant:
    on:
      admissionregistration.k8s.io:
        [validatingadmissionpolicies, validatingadmissionpolicybindings, mutatingadmissionpolicies, mutatingadmissionpolicybindings]
      kyverno.io: [clusterpolicies, policies, policyexceptions]
      policies.kyverno.io: [validatingpolicies, mutatingpolicies, policyexceptions]
      templates.gatekeeper.sh: [constrainttemplates]
      config.gatekeeper.sh: [configs]
    verbs: [create, update, patch, delete, deletecollection]
  severity: [high, medium, medium, medium]
- id: write-api-services
  lets: redirect an API group
  grant: {on: {apiregistration.k8s.io: [apiservices]}, verbs: [create, update, patch]}
  severity: [high, high, high, medium]
- id: write-crds
  lets: change or delete CRDs, and with them all their objects
  grant: {on: {apiextensions.k8s.io: [customresourcedefinitions]}, verbs: [create, update, patch, delete, deletecollection]}
  severity: [medium, medium, medium, low]
- id: host-path-volumes
  lets: mount a node's disk through a hostPath volume
  grant: {on: {"": [persistentvolumes]}, verbs: [create]}
  with:
    - {on: {"": [persistentvolumeclaims]}, verbs: [create]}
    - on: {"": [pods, replicationcontrollers], apps: [deployments, daemonsets, statefulsets, replicasets], batch: [jobs, cronjobs]}
      verbs: [create]
  severity: [high, high, high, medium]
- id: write-storage
  lets: redirect or expose other tenants' storage
  grant:
    on: {"": [persistentvolumes], storage.k8s.io: [storageclasses, csidrivers, volumeattachments]}
    verbs: [create, update, patch]
  severity: [medium, medium, medium, low]
- id: redirect-traffic
  lets: redirect traffic
  grant:
    on:
      "": [services, endpoints]
      discovery.k8s.io: [endpointslices]
      networking.k8s.io: [ingresses]
      route.openshift.io: [routes]
      gateway.networking.k8s.io: [gateways, httproutes, grpcroutes, tcproutes, tlsroutes, udproutes, referencegrants]
    verbs: [create, update, patch]
  severity: [high, medium, low, info]
- id: service-status
  lets: intercept traffic by setting a load balancer's address
  grant: {on: {"": [services/status]}, verbs: [update, patch]}
  severity: [medium, low, low, info]
- id: pod-status
  lets: intercept traffic by setting a pod's address
  grant: {on: {"": [pods/status]}, verbs: [update, patch]}
  severity: [low, low, low, info]
- id: write-network-policies
  lets: lift network isolation
  grant: {on: {networking.k8s.io: [networkpolicies]}, verbs: [create, update, patch, delete, deletecollection]}
  severity: [high, medium, low, low]
- id: aws-auth
  lets: map any AWS identity to a cluster admin on EKS
  grant: {on: {"": [configmaps]}, verbs: [update, patch], names: [aws-auth]}
  onlyIn: kube-system
  severity: [critical, null, null, critical]
  pin: Pin the rule to the ConfigMaps that are needed with resourceNames.
- id: cluster-dns
  lets: rewrite the cluster's DNS
  grant: {on: {"": [configmaps]}, verbs: [update, patch], names: [coredns]}
  onlyIn: kube-system
  severity: [high, null, null, high]
- id: write-configmaps
  lets: change the configuration of other programs
  grant: {on: {"": [configmaps]}, verbs: [create, update, patch]}
  severity: [medium, medium, low, info]
- id: label-namespaces
  lets: change a namespace's labels, and so its Pod Security level
  grant: {on: {"": [namespaces, namespaces/status, namespaces/finalize]}, verbs: [update, patch]}
  severity: [medium, medium, medium, low]
- id: leader-election
  lets: take over leader elections
  grant: {on: {coordination.k8s.io: [leases]}, verbs: [update, patch]}
  severity: [high, low, null, null]
  instead: Move the rule on leases to a Role in the account's own namespace, which is all that leader election needs.
  isOwnNamespaceEnough: true
- id: weaken-isolation
  lets: weaken sandboxing or availability
  grant:
    on:
      "": [replicationcontrollers/scale]
      node.k8s.io: [runtimeclasses]
      flowcontrol.apiserver.k8s.io: [flowschemas, prioritylevelconfigurations]
      policy: [poddisruptionbudgets]
      apps: [deployments/scale, statefulsets/scale, replicasets/scale]
    verbs: [create, update, patch]
  severity: [medium, low, low, info]
- id: remove-limits
  lets: remove the limits on evictions and on the API server's load
  grant:
    on: {policy: [poddisruptionbudgets], flowcontrol.apiserver.k8s.io: [flowschemas, prioritylevelconfigurations]}
    verbs: [delete, deletecollection]
  severity: [medium, low, low, info]
- id: use-psp
  lets: run privileged pods on clusters before 1.25
  grant: {on: {policy: [podsecuritypolicies], extensions: [podsecuritypolicies]}, verbs: [use]}
  severity: [low, low, low, info]
- id: argo-applications
  lets: deploy anything with the rights of Argo CD
  grant: {on: {argoproj.io: [applications, applicationsets]}, verbs: [create, update, patch]}
  severity: [high, medium, medium, medium]
- id: cluster-issuers
  lets: have cert-manager use or send out the Secrets of its own namespace
  grant: {on: {cert-manager.io: [clusterissuers]}, verbs: [create, update, patch]}
  severity: [high, medium, medium, medium]
- id: etcd-snapshots
  lets: tamper with the etcd snapshots of k3s
  grant: {on: {k3s.cattle.io: [etcdsnapshotfiles]}, verbs: [create, update, patch]}
  severity: [high, medium, medium, medium]
- id: map-cluster
  lets: map the cluster
  grant:
    on:
      "": [configmaps, events]
      rbac.authorization.k8s.io: [roles, rolebindings, clusterroles, clusterrolebindings]
      admissionregistration.k8s.io: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list, watch]
  severity: [info, null, null, null]
- id: review-access
  lets: probe tokens and permissions
  grant: {on: {authentication.k8s.io: [tokenreviews], authorization.k8s.io: [subjectaccessreviews]}, verbs: [create]}
  severity: [info, null, null, null]
