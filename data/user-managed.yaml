# Values with which a chart leaves RBAC, an account or its token to its user. Each is a regular expression over the dotted
# path, matched without regard to case.

# When false.
switches:
  - '(rbac|serviceaccounts?|roles?|rolebindings?|scc)\.(\w+\.)?(create|install)$'
  - '(rbac|serviceaccounts?|roles?|rolebindings?)\.(enabled?)$'
  - '(^|\.)(create|enable|install|manage)_?\w*(rbac|serviceaccounts?|roles?|bindings?)(resources)?$'
  - '(^|\.)(rbac|serviceaccount|clusterrole)_?(create|enabled?|install)?$'
  - 'rbac\.(\w+\.)?create\w+$'
  - 'rbac\.(\w+\.)?\w*default_?(rules|permissions|roles?)$'
  - '(^|\.)cluster_?admin\w*$'
  - '(^|\.)automount\w*$'

# When true or not empty.
existing:
  - '(^|\.)(use)?existing_?\w*(role|serviceaccount|rbac)\w*$'
  - '(role|serviceaccount|rbac)\.((use)?existing\w*|disabled?|skip(_?creat\w+)?|external)$'
  - '(^|\.)(skip|disable)_?\w*(rbac|roles?|serviceaccount)\w*$'

# When false, these may do the same. They count only if they remove whole roles, bindings or accounts, and no workload.
possible:
  - '(rbac|service_?account|role|(^|\.)sa\.).*(create|install|manage)\w*$'
  - '(rbac|service_?account|role)\w*\.enabled?$'
# The same, where the user or a variant sets them.
possibleIfChosen:
  - '(^|\.)create\w*$'

# Values that say where a program looks, or where it is granted. A chart may leave it to the user to keep them in step.
scope:
  - 'namespace(s|d)?$'
  - 'scope|cluster_?(role|wide|install)|global(ly)?$'
