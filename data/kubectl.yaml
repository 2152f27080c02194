# What kubectl and oc ask of the API server. Measured with kubectl 1.34; tests/cluster/kubectl.rs repeats the measurement.
#
# A command has:
#   purpose     continues "kubectl ... needs it"
#   aliases     other spellings
#   type        the type of a bare name. Without it the first operand is the type
#   single      only the first operand is a target
#   trailing    this many of the last operands are not targets
#   generates   the type of the object that it makes up from its flags
#   switches    flags that take no value here, though they do elsewhere
#   unfollowed  flags that lead to further requests, which are not listed
#   requests    sent for each target
#
# A request has:
#   verb        `read` is `get` for a named target, and `list` otherwise
#   resource    another resource than the target's, or `/SUBRESOURCE` of the target's
#   namespace   another namespace than the target's; empty for cluster scope
#   of          a flag whose TYPE/NAME value is the target instead
#   pinned      a `create` that carries the object's name
#   refusal     `fails` (the default), `stalls`, `silent` or `tolerated`
#   purpose     in place of the command's
#   when        conditions that must all hold. `!` negates one, and `|` separates alternatives:
#                 --flag, --flag=VALUE   the flag is given
#                 named                  the target has a name
#                 type=PLURAL            the target's resource
#                 exists                 the release or the cluster is known to have the target
#                 reruns                 the workload may run more than once
#                 lingers                the target outlives its deletion, and the account may `get` it
version: 1

flags:
  short: {A: --all-namespaces, L: --label-columns, R: --recursive, c: --container, e: --env, f: --filename, i: --stdin,
          k: --kustomize, l: --selector, n: --namespace, o: --output, p: --patch, r: --replicas, s: --server, v: --v,
          w: --watch}
  valued: [
    --address, --aggregation-rule, --annotation, --annotations, --as, --as-group, --as-uid, --audience, --auth-provider,
    --bound-object-kind, --bound-object-name, --bound-object-uid, --cache-dir, --cert, --certificate-authority,
    --chunk-size, --class, --client-certificate, --client-key, --cluster, --cluster-ip, --clusterip, --clusterrole,
    --concurrency, --container, --containers, --context, --cpu, --cpu-percent, --current-replicas, --default-backend,
    --description, --docker-email, --docker-password, --docker-server, --docker-username, --duration, --env,
    --exec-command, --external-ip, --external-name, --field-manager, --field-selector, --filename, --for, --from,
    --from-env-file, --from-file, --from-literal, --grace-period, --group, --hard, --image, --image-pull-policy, --key,
    --keys, --kubeconfig, --kuberc, --kustomize, --label-columns, --labels, --limit-bytes, --limits,
    --load-balancer-ip, --loglevel, --max, --max-log-requests, --max-unavailable, --memory, --min, --min-available,
    --name, --namespace, --node-port, --non-resource-url, --output, --override-type, --overrides, --password, --patch,
    --patch-file, --pod-running-timeout, --pod-selector, --port, --preemption-policy, --prefix, --protocol,
    --prune-allowlist, --prune-whitelist, --raw, --replicas, --request-timeout, --requests, --resource,
    --resource-name, --resource-version, --restart, --retries, --revision, --role, --rule, --schedule, --scopes,
    --selector, --server, --serviceaccount, --session-affinity, --since, --since-time, --skip-wait-for-delete-timeout,
    --sort-by, --subresource, --tail, --target-port, --tcp, --template, --timeout, --tls-server-name, --to,
    --to-revision, --token, --type, --types, --user, --username, --v, --value, --verb, --vmodule,
  ]

# Common flags that take no value. With the valued ones, they tell kubectl's arguments from those of another program.
switches: [--all, --all-namespaces, --cascade, --dry-run, --force, --force-conflicts, --ignore-not-found, --no-headers,
           --now, --overwrite, --prune, --recursive, --save-config, --server-side, --validate, --wait, --watch]

# Commands that need no more than every account has.
free: [api-resources, api-versions, auth can-i, auth whoami, completion, config, explain, help, kustomize, login,
       options, plugin, project, version, whoami]

# Types that a finalizer keeps for a while after their deletion.
lingering: [namespaces, persistentvolumeclaims]

# What `apply --prune` lists when it has no allowlist.
pruned: [configmaps, endpoints, namespaces, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers,
         secrets, services, jobs, cronjobs, ingresses, daemonsets, deployments, replicasets, statefulsets]

commands:
  get:
    aliases: [extract]
    purpose: to read what it shows
    requests:
      - {verb: read}
      - {verb: watch, when: [--watch|--watch-only], purpose: for --watch}
  describe:
    purpose: to read what it describes
    requests:
      - {verb: read}
      - {verb: get}
      - {verb: list, resource: events, when: [type=configmaps]}
      - {verb: list, resource: events, when: ["!type=secrets"], refusal: tolerated}
      - {verb: list, resource: pods, when: [type=statefulsets|type=persistentvolumeclaims|type=daemonsets]}
      - {verb: list, resource: replicasets, when: [type=deployments], refusal: tolerated}
      - {verb: list, resource: endpointslices, when: [type=services], refusal: tolerated}
      - {verb: get, resource: endpoints, when: [type=services], refusal: tolerated}
      - {verb: list, resource: pods, namespace: "", when: [type=nodes], refusal: tolerated}
      - {verb: get, resource: leases, namespace: kube-node-lease, when: [type=nodes], refusal: tolerated}
  events:
    purpose: to read the events
    type: events
    requests: [{verb: list}, {verb: watch, when: [--watch]}]
  top pod:
    aliases: [top pods, top po]
    purpose: to read the metrics
    type: pods
    switches: [--containers]
    requests: [{verb: read, resource: pods.metrics.k8s.io}, {verb: list, refusal: tolerated}]
  top node:
    aliases: [top nodes, top no]
    purpose: to read the metrics and the nodes' capacity
    type: nodes
    requests: [{verb: read, resource: nodes.metrics.k8s.io}, {verb: read}]
  cluster-info:
    purpose: to find the cluster's services
    type: services
    requests: [{verb: list, namespace: kube-system}]

  create: &create {purpose: to create the object, requests: [{verb: create}]}
  create clusterrole: {<<: *create, generates: clusterroles}
  create clusterrolebinding: {<<: *create, generates: clusterrolebindings}
  create configmap: {<<: *create, generates: configmaps, aliases: [create cm]}
  create cronjob: {<<: *create, generates: cronjobs, aliases: [create cj]}
  create deployment: {<<: *create, generates: deployments, aliases: [create deploy]}
  create ingress: {<<: *create, generates: ingresses, aliases: [create ing]}
  create namespace: {<<: *create, generates: namespaces, aliases: [create ns]}
  create poddisruptionbudget: {<<: *create, generates: poddisruptionbudgets, aliases: [create pdb]}
  create priorityclass: {<<: *create, generates: priorityclasses, aliases: [create pc]}
  create quota: {<<: *create, generates: resourcequotas, aliases: [create resourcequota]}
  create role: {<<: *create, generates: roles}
  create rolebinding: {<<: *create, generates: rolebindings}
  create secret: {<<: *create, generates: secrets, aliases: [create secret generic, create secret tls, create secret docker-registry]}
  create serviceaccount: {<<: *create, generates: serviceaccounts, aliases: [create sa]}
  create service:
    <<: *create
    generates: services
    aliases: [create service clusterip, create service externalname, create service loadbalancer, create service nodeport,
              create svc clusterip, create svc externalname, create svc loadbalancer, create svc nodeport]
  create job:
    purpose: to create the Job
    generates: jobs
    requests: [{verb: get, of: --from}, {verb: create}]
  create token:
    purpose: to issue the token
    type: serviceaccounts
    requests: [{verb: create, resource: /token}]
  run: {<<: *create, generates: pods, unfollowed: [--attach, --expose, --rm, --stdin]}
  expose:
    purpose: to read the object and create its Service
    requests: [{verb: get}, {verb: create, resource: services}]
  autoscale:
    purpose: to read the object and create its autoscaler
    requests: [{verb: get}, {verb: create, resource: horizontalpodautoscalers}]

  apply: &apply
    purpose: to create or change the object
    requests:
      - {verb: get, when: ["!--server-side"]}
      - {verb: get, refusal: tolerated}
      - {verb: create, when: ["!--server-side", "!exists"]}
      - {verb: create, when: [--server-side, "!exists"], pinned: true}
      - {verb: create, refusal: tolerated, pinned: true}
      - {verb: patch, when: [--server-side|exists|reruns]}
      - {verb: patch, refusal: tolerated}
      # Only a patch that the server finds invalid leads to this.
      - {verb: delete, when: [--force], refusal: tolerated}
  diff: {<<: *apply, purpose: to try the change on the server}
  auth reconcile:
    purpose: to create or change the object
    requests:
      - {verb: get}
      - {verb: create, when: ["!exists"]}
      - {verb: update, when: [exists]}
      - {verb: update, refusal: tolerated}
  replace:
    purpose: to replace the object
    requests:
      - {verb: update, when: ["!--force"]}
      - {verb: get, refusal: tolerated}
      - {verb: delete, when: [--force]}
      - {verb: get, when: [--force]}
      - {verb: create, when: [--force]}
  patch: &patch
    purpose: to read the object and then patch it
    requests: [{verb: read}, {verb: patch, when: ["!--list"]}]
  annotate: *patch
  label: *patch
  taint: *patch
  rollout pause: *patch
  rollout restart: *patch
  rollout resume: *patch
  set image: *patch
  set resources: *patch
  set selector: *patch
  set serviceaccount: {<<: *patch, aliases: [set sa], trailing: 1}
  set subject: *patch
  set env:
    <<: *patch
    requests: [{verb: read}, {verb: get, of: --from}, {verb: patch, when: ["!--list"]}]
  scale:
    purpose: to read the object and then scale it
    requests:
      - {verb: read}
      - {verb: patch, resource: /scale, when: ["!--current-replicas", "!--resource-version"]}
      - {verb: get, resource: /scale, when: [--current-replicas|--resource-version|--timeout]}
      - {verb: update, resource: /scale, when: [--current-replicas|--resource-version]}
  rollout history:
    purpose: to read the object's revisions
    requests:
      - {verb: read}
      - &replicasets {verb: list, resource: replicasets, when: [type=deployments]}
      - &revisions {verb: list, resource: controllerrevisions, when: [type=statefulsets|type=daemonsets]}
  rollout undo:
    purpose: to find the earlier revision and go back to it
    requests: [{verb: read}, *replicasets, *revisions, {verb: patch}]
  delete:
    purpose: to delete each object, one request at a time
    requests:
      - {verb: list, when: ["!named"]}
      - {verb: delete}
      - {verb: list, when: ["!--wait=false", lingers], refusal: stalls, purpose: to wait until the object is gone}
      - {verb: get, when: ["!--wait=false"], refusal: tolerated}
      - {verb: list, when: ["!--wait=false"], refusal: tolerated}
      - {verb: watch, when: ["!--wait=false"], refusal: tolerated}
  cordon:
    aliases: [uncordon]
    purpose: to read the node and then patch it
    type: nodes
    requests: [{verb: read}, {verb: patch, refusal: silent}]
  drain:
    purpose: to cordon the node and evict its pods
    type: nodes
    requests:
      - {verb: read}
      - {verb: patch, refusal: silent}
      - {verb: list, resource: pods, namespace: ""}
      - {verb: get, resource: pods, namespace: ""}
      - {verb: create, resource: pods/eviction, namespace: "", when: ["!--disable-eviction"]}
      - {verb: delete, resource: pods, namespace: "", when: [--disable-eviction]}
      # The flag shows that the script expects a DaemonSet's pod there.
      - {verb: get, resource: daemonsets, namespace: "", when: [--ignore-daemonsets]}
      - {verb: get, resource: daemonsets, namespace: "", refusal: tolerated}
  certificate approve:
    aliases: [certificate deny]
    purpose: to decide on the signing request
    type: certificatesigningrequests
    requests: [{verb: get}, {verb: update, resource: /approval}, {verb: approve, resource: signers.certificates.k8s.io}]

  wait:
    purpose: to wait for the object
    requests:
      - {verb: read}
      - {verb: get, when: [--for=delete|--timeout=0|--timeout=0s]}
      - {verb: list, when: ["!--timeout=0", "!--timeout=0s", "!--for=create"], refusal: stalls}
      - {verb: watch, refusal: tolerated}
  rollout status:
    purpose: to wait for the rollout
    requests: [{verb: read}, {verb: list, refusal: stalls}, {verb: watch, refusal: tolerated}]

  logs:
    purpose: to find the pod and read its log
    type: pods
    single: true
    switches: [--filename, --patch, --prefix]
    requests:
      - {verb: read}
      - &find-pod {verb: list, resource: pods, when: ["!type=pods"]}
      - &await-pod {verb: watch, resource: pods, when: ["!type=pods"], refusal: tolerated}
      - {verb: get, resource: pods/log}
  exec: &exec
    aliases: [rsh]
    purpose: to find the pod and run a command in it
    type: pods
    single: true
    requests:
      - {verb: get}
      - *find-pod
      - *await-pod
      - {verb: create, resource: pods/exec}
      # The WebSocket that kubectl tries first.
      - {verb: get, resource: pods/exec, refusal: tolerated}
  cp: {<<: *exec, aliases: [], purpose: to find the pod and run tar in it}
  attach:
    purpose: to find the pod and attach to it
    type: pods
    single: true
    requests:
      - {verb: get}
      - *find-pod
      - *await-pod
      - {verb: create, resource: pods/attach}
      - {verb: get, resource: pods/attach, refusal: tolerated}
  port-forward:
    purpose: to find the pod and forward its port
    type: pods
    single: true
    requests:
      - {verb: get}
      - *find-pod
      - *await-pod
      - {verb: get, resource: pods}
      - {verb: create, resource: pods/portforward}
      - {verb: get, resource: pods/portforward, refusal: tolerated}
