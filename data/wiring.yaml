# What the wiring rules know of verbs and of naming habits.

# The verbs of ordinary requests.
requestVerbs: [get, list, watch, create, update, patch, delete, deletecollection]

# Verbs that admission plugins and other components ask the authorizer about, now or in the past.
specialVerbs: [approve, attest, bind, escalate, impersonate, proxy, redirect, sign, use]

# Verbs whose `resources` are no resources: the kubelet asks for this one on the audience of a token.
verbsOnAnyWord: [request-serviceaccounts-token-audience]

# Words that are no verb of a built-in resource, each with the verb that does the job.
mistakenVerbs:
  apply: patch
  describe: get
  edit: update
  modify: update
  post: create
  put: update
  read: get
  remove: delete
  replace: update
  view: get
  write: update

# Endings of the roles that kubebuilder generates for an admin to bind.
rolesForAdmins: [-admin-role, -editor, -editor-role, -viewer, -viewer-role, -metrics-reader]

# Parts of the name of a role that grants a PodSecurityPolicy, which no supported Kubernetes asks about.
retiredRoleWords: [psp, podsecuritypolicy, pod-security-policy]
