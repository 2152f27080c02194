# What a line of a template can change about an audit. Exploration spends its renders in this order.

# Kinds whose every line decides who may do what.
grantKinds: [Role, ClusterRole, RoleBinding, ClusterRoleBinding, ServiceAccount, SecurityContextConstraints]
workloadKinds: [Pod, Deployment, DaemonSet, StatefulSet, ReplicaSet, ReplicationController, Job, CronJob, DeploymentConfig, Rollout]
# Kinds that change what admission asks of pods, and so are tried in pairs with other changes.
admissionKinds: [Namespace]

# Top-level keys that show an object to be RBAC, where its kind is templated.
grantSections: [rules, subjects, roleRef, aggregationRule]

# A line takes its reach from the innermost of these keys that it stands under.
keys:
  grants: [serviceAccountName, serviceAccount, automountServiceAccountToken, helm.sh/hook, helm.sh/hook-weight]
  program: [image, command, args, env, envFrom, lifecycle, data, stringData]
  pod: [hostNetwork, hostPID, hostIPC, hostUsers, hostPath, hostPort, securityContext, os, runtimeClassName, containers,
        initContainers, volumes]

# Lines under these keys change nothing, but for the keys above.
idleKeys: [labels, annotations, matchLabels, selector, resources, affinity, tolerations, topologySpreadConstraints,
           imagePullSecrets, imagePullPolicy, ports, livenessProbe, readinessProbe, startupProbe, strategy,
           updateStrategy, secrets]

# Keys whose value is the name of an account or a role, in an object of a grant kind or in a pod.
nameKeys: [name, resourceNames, serviceAccountName, serviceAccount]

# A value whose last key matches is a boolean, though it has no default.
switchPattern: '(?i)^(enabled?|create|install|use[A-Z]\w*)$|enabled?$|^(enable|create|disable)'
# A value whose last key matches is a list, and no switch, though the templates seem only to test it.
listPattern: '(?i)(rules|subjects|verbs|resources|groups|names)$'
# A value whose last key matches names a namespace, or lists some.
namespacePattern: '(?i)namespaces?(override|name)?$'

# A label whose key has this in it adds a ClusterRole's rules to another role.
aggregationLabel: aggregate-to
# Template text that matches is RBAC, even where the conditions around it cannot be followed.
grantTextPattern: '\b(verbs|roleRef|subjects|aggregationRule)"?:'
# Text that matches may call the API server. Other data of a ConfigMap or Secret is taken for settings.
clientPattern: '\b(kubectl|helm|oc)\s+[a-z"$-]|\bkubernetes\.default\b|KUBERNETES_SERVICE_HOST'

# A made-up entry for each list of an RBAC object. None grants anything real.
placeholders:
  rules: {apiGroups: [example.com], resources: [examples], verbs: [get]}
  subjects: {apiGroup: rbac.authorization.k8s.io, kind: User, name: example}
  verbs: get
  apiGroups: example.com
  resources: examples
  nonResourceURLs: /example
  clusterRoleSelectors: {matchLabels: {example.com/example: "true"}}
  # A whole object, in a list such as `extraObjects`.
  objects: {apiVersion: v1, kind: ConfigMap, metadata: {name: example}}

# Text for a value whose form a schema or a template checks. The first that fits is taken.
fillers: [example, "1", 1s, 1m, 1Mi, 1%, "https://example.invalid", example.invalid, "example.invalid:443", /example,
          example/example, example=example, 1.0.0, v1.0.0, 192.0.2.1, 192.0.2.0/24, "0 0 * * *", Example, EXAMPLE,
          "sha256:0000000000000000000000000000000000000000000000000000000000000000"]

# `audit` tries no Kubernetes version below 1.N. `diff` does, to reach a changed line.
oldestExploredMinor: 16
# Below 1.N today's images may not run at all, so only excess is reported there.
oldestPlausibleMinor: 25
