# Facts about the Helm command line, for versions 3 and 4.

# The order in which Helm applies kinds (InstallOrder in kind_sorter.go). Others follow, sorted by name.
installOrder:
  [PriorityClass, Namespace, NetworkPolicy, ResourceQuota, LimitRange, PodSecurityPolicy, PodDisruptionBudget,
   ServiceAccount, Secret, SecretList, ConfigMap, StorageClass, PersistentVolume, PersistentVolumeClaim,
   CustomResourceDefinition, ClusterRole, ClusterRoleList, ClusterRoleBinding, ClusterRoleBindingList, Role, RoleList,
   RoleBinding, RoleBindingList, Service, DaemonSet, Pod, ReplicationController, ReplicaSet, Deployment,
   HorizontalPodAutoscaler, StatefulSet, Job, CronJob, IngressClass, Ingress, APIService]

# Commands that send nothing to a cluster.
offlineCommands:
  [completion, create, dep, dependencies, dependency, env, fetch, help, inspect, lint, package, plugin, pull, push,
   registry, repo, search, show, template, verify, version]

# Flags whose value may be the next word.
flagsWithValue:
  [-f, -l, -m, -n, -o, --api-versions, --burst-limit, --ca-file, --cascade, --cert-file, --color, --colour,
   --content-cache, --description, --filter, --history-max, --key-file, --keyring, --kube-apiserver, --kube-as-group,
   --kube-as-user, --kube-ca-file, --kube-context, --kube-tls-server-name, --kube-token, --kube-version, --kubeconfig,
   --labels, --max, --name-template, --namespace, --offset, --output, --password, --post-renderer,
   --post-renderer-args, --qps, --registry-config, --repo, --repository-cache, --repository-config, --revision,
   --selector, --set, --set-file, --set-json, --set-literal, --set-string, --template, --time-format,
   --timeout, --username, --values, --version]

# Flags and variables that point Helm at another cluster or identity.
otherIdentity:
  [--kube-apiserver, --kube-as-user, --kube-context, --kube-token, --kubeconfig, HELM_KUBEAPISERVER, HELM_KUBEASUSER,
   HELM_KUBECONTEXT, HELM_KUBETOKEN, KUBECONFIG]

# Flags that only Helm 4 accepts.
helm4Flags: [--force-conflicts, --force-replace, --rollback-on-failure, --server-side]
