# The steps of an escalation path: grants that let an account act as something else.
#
#   grant   any one of `verbs` on any one of the resources in `on`; with `names`, a pinned rule must have one of them;
#           `versions` gives the Kubernetes versions in which a verb has the effect, if not all
#   with    the account must also hold each of these, and the step reaches only as far as all of them do
#   leads   new-pods       pods of its own making, which run as any account there and may be privileged
#           running-pods   the pods that run there, or those that the rule names
#           accounts       the accounts there, or those that the rule names
#           token-secrets  the accounts that have a token Secret there
#           own-role       all permissions, wherever a role that it may edit is bound to it
#           node, cluster-admin
#   which   continues "can VERB RESOURCE in NAMESPACE, which ..."

- grant: {on: {rbac.authorization.k8s.io: [clusterroles, roles]}, verbs: [escalate]}
  leads: own-role
  which: lets it write any permission into a role that it holds
- grant: {on: {rbac.authorization.k8s.io: [clusterroles]}, verbs: [bind], names: [cluster-admin]}
  with: [{on: {rbac.authorization.k8s.io: [clusterrolebindings]}, verbs: [create, update, patch], names: [cluster-admin]}]
  leads: cluster-admin
  which: lets it bind cluster-admin to itself
- grant: {on: {rbac.authorization.k8s.io: [clusterroles]}, verbs: [bind], names: [cluster-admin, admin, edit]}
  with: [{on: {rbac.authorization.k8s.io: [rolebindings]}, verbs: [create]}]
  leads: new-pods
  which: lets it become an admin there, and run pods as any account there
- grant: {on: {"": [groups]}, verbs: [impersonate], names: ["system:masters", "kubeadm:cluster-admins"]}
  with: [{on: {"": [users, serviceaccounts]}, verbs: [impersonate]}]
  leads: cluster-admin
  which: lets it act as a member of the admins' group
- grant: {on: {"": [users]}, verbs: [impersonate], names: ["system:kube-controller-manager"]}
  leads: cluster-admin
  which: lets it act as the controller manager, who can issue a token for any account
- grant: {on: {certificates.k8s.io: [certificatesigningrequests/approval]}, verbs: [update, patch]}
  with:
    - {on: {certificates.k8s.io: [certificatesigningrequests]}, verbs: [create]}
    - {on: {certificates.k8s.io: [signers]}, verbs: [approve], names: [kubernetes.io/kube-apiserver-client, "kubernetes.io/*"]}
  leads: cluster-admin
  which: lets it issue itself the client certificate of the controller manager, who can issue a token for any account
- grant:
    on:
      apps: [deployments, daemonsets, statefulsets, replicasets]
      batch: [cronjobs]
      "": [replicationcontrollers]
      apps.openshift.io: [deploymentconfigs]
    verbs: [create, update, patch]
  leads: new-pods
  which: may run as any account there
# The account of a Pod or a Job cannot be changed afterwards.
- grant: {on: {"": [pods], batch: [jobs]}, verbs: [create]}
  leads: new-pods
  which: may run as any account there
- grant: {on: {admissionregistration.k8s.io: [mutatingwebhookconfigurations]}, verbs: [create, update, patch]}
  leads: new-pods
  which: lets it rewrite every new pod
- grant: {on: {admissionregistration.k8s.io: [mutatingadmissionpolicies]}, verbs: [update, patch]}
  leads: new-pods
  which: lets it rewrite every new pod
- grant: {on: {admissionregistration.k8s.io: [mutatingadmissionpolicies]}, verbs: [create]}
  with: [{on: {admissionregistration.k8s.io: [mutatingadmissionpolicybindings]}, verbs: [create, update, patch]}]
  leads: new-pods
  which: lets it rewrite every new pod
- grant: {on: {authentication.k8s.io: [users]}, verbs: ["impersonate:user-info"], names: ["system:kube-controller-manager"]}
  with: [{on: {"": [serviceaccounts/token]}, verbs: ["impersonate-on:user-info:create"], names: []}]
  leads: accounts
  which: lets it issue their tokens as the controller manager
- grant: {on: {authentication.k8s.io: [serviceaccounts]}, verbs: ["impersonate:serviceaccount"]}
  with:
    - on:
        "": [pods, pods/exec, serviceaccounts/token]
        apps: [daemonsets, deployments, replicasets, statefulsets]
        batch: [cronjobs, jobs]
        rbac.authorization.k8s.io: [clusterrolebindings, rolebindings]
      verbs: ["impersonate-on:serviceaccount:create"]
  leads: accounts
  which: lets it use their rights to run pods, take tokens or bind roles
- grant: {on: {"": [serviceaccounts/token]}, verbs: [create]}
  leads: accounts
  which: gives it their tokens
- grant: {on: {"": [serviceaccounts]}, verbs: [impersonate]}
  leads: accounts
  which: lets it act as them
- grant: {on: {"": [secrets]}, verbs: [create]}
  with: [{on: {"": [secrets]}, verbs: [get, list, watch], names: []}]
  leads: accounts
  which: lets it have the token of any account there written into one, and read it
- grant: {on: {"": [secrets]}, verbs: [get, list, watch]}
  leads: token-secrets
  which: shows it the tokens that are kept there
- grant: {on: {"": [secrets]}, verbs: [patch, deletecollection]}
  leads: token-secrets
  which: shows it the tokens that are kept there, in the server's answer
- grant: {on: {admissionregistration.k8s.io: [validatingwebhookconfigurations]}, verbs: [create, update, patch]}
  leads: token-secrets
  which: shows it every Secret as it is written
- grant: {on: {"": [pods/exec, pods/attach]}, verbs: [create, get], versions: {get: {until: 34}}}
  leads: running-pods
  which: opens a shell in them
- grant: {on: {"": [pods, pods/ephemeralcontainers]}, verbs: [update, patch]}
  leads: running-pods
  which: lets it run an image of its own in them
- grant: {on: {"": [nodes/proxy]}, verbs: [get, create], names: []}
  leads: running-pods
  which: lets it run commands in any pod through the kubelet
- grant: {on: {"": [nodes/proxy]}, verbs: [get, create]}
  leads: node
  which: opens the kubelet's API
- grant: {on: {certificates.k8s.io: [certificatesigningrequests/nodeclient]}, verbs: [create], names: []}
  with: [{on: {certificates.k8s.io: [certificatesigningrequests]}, verbs: [create]}]
  leads: node
  which: gets it the client certificate of any node
- grant: {on: {"": [persistentvolumes]}, verbs: [create]}
  with:
    - {on: {"": [persistentvolumeclaims]}, verbs: [create]}
    - &makes-pods
      on: {"": [pods, replicationcontrollers], apps: [deployments, daemonsets, statefulsets, replicasets], batch: [jobs, cronjobs]}
      verbs: [create]
  leads: node
  which: lets its pods mount a node's disk, whatever Pod Security says
- grant: {on: {"": [namespaces, namespaces/status, namespaces/finalize]}, verbs: [update, patch], names: []}
  with: [*makes-pods]
  leads: node
  which: lets it turn Pod Security off, and then run a privileged pod
