# The command lines that kubectl.rs tries on a real API server. `trial` stands for each run's own namespace.
# $PATIENCE is long, except where a command is expected to stall.
#
#   run      the script, as the account under test
#   given    fixtures that exist beforehand, and that the audited manifest holds too
#   setup    a script that the admin runs first
#   reaches  the error that shows a request has got past the account's authorization, where it cannot succeed
version: 1

fixtures:
  cm: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: a}}, data: {k: v}}
  secret: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: v}}
  svc: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, selector: {app: a}, ports: [{port: 80}]}}
  pvc:
    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a},
     spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: a, labels: {app: a}}
    spec: &pod {serviceAccountName: idle, terminationGracePeriodSeconds: 0, containers: [{name: main, image: a, stdin: true}]}
  pod-on-node: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {<<: *pod, nodeName: trial}}
  deploy:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec: &idle {replicas: 0, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: *pod}}
  sts: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: *idle}
  ds:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: a}
    spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: *pod}}
  cronjob:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: a}
    spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}}
  # The taint keeps the DaemonSets of other tests off it.
  node: {apiVersion: v1, kind: Node, metadata: {name: trial}, spec: {taints: [{key: test, effect: NoSchedule}]}}
  role:
    {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a},
     rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  clusterrole:
    {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: trial},
     rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}
  rolebinding:
    {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a},
     roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}}
  # Stand-ins for metrics-server.
  pod-metrics:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: pods.metrics.k8s.io, annotations: &unapproved {api-approved.kubernetes.io: unapproved}}
    spec:
      group: metrics.k8s.io
      scope: Namespaced
      names: {kind: PodMetrics, plural: pods}
      versions: &versions
        - {name: v1beta1, served: true, storage: true,
           schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  node-metrics:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: nodes.metrics.k8s.io, annotations: *unapproved}
    spec: {group: metrics.k8s.io, scope: Cluster, names: {kind: NodeMetrics, plural: nodes}, versions: *versions}

cases:
  - {run: kubectl get cm a, given: [cm]}
  - {run: "kubectl get cm,deploy.apps -l app=a"}
  - {run: kubectl get secrets -A}
  - {run: kubectl get all}
  - {run: kubectl get cm --field-selector metadata.name=a}
  - {run: kubectl get cm a -w --request-timeout=5s, given: [cm]}
  - {run: kubectl get deploy a --subresource=scale, given: [deploy]}
  - {run: kubectl get ns trial}
  - {run: "kubectl get --raw '/api/v1/namespaces/trial/configmaps?fieldSelector=metadata.name%3Da'"}
  - {run: kubectl get --raw /livez/ping}
  - {run: kubectl get ns trial --as admin --as-group nobody, reaches: "\"admin\" cannot get"}
  - {run: kubectl describe cm a, given: [cm]}
  - {run: kubectl describe secret/a deploy/a svc/a pod/a, given: [secret, deploy, svc, pod]}
  - {run: kubectl describe sts a, given: [sts]}
  - {run: kubectl describe ds a, given: [ds]}
  - {run: kubectl describe pvc a, given: [pvc]}
  - {run: kubectl describe node trial, given: [node]}
  - {run: kubectl describe pods -l app=a, given: [pod]}
  - {run: kubectl events}
  - {run: kubectl cluster-info}
  - run: kubectl top pod a
    given: [pod-metrics]
    setup: |
      until echo '{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": "a"}}' |
        kubectl create -f -; do sleep 1; done
  - run: kubectl top node trial
    given: [node-metrics, node]
    setup: |
      until echo '{"apiVersion": "metrics.k8s.io/v1beta1", "kind": "NodeMetrics", "metadata": {"name": "trial"}}' |
        kubectl create -f -; do sleep 1; done
  - {run: "kubectl version; kubectl api-resources; kubectl auth whoami; kubectl create cm a --dry-run=client"}

  - run: |
      kubectl create -f - <<EOF
      {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
      EOF
  - run: |
      kubectl create configmap a
      kubectl create secret generic a --from-literal k=v
      kubectl create serviceaccount a
      kubectl create service clusterip a --clusterip None
      kubectl create quota a --hard pods=9
      kubectl create namespace trial-b
  - run: |
      kubectl create deployment a --image a --replicas 0
      kubectl create cronjob a --image a --schedule @daily
      kubectl create ingress a --rule a/=a:80
      kubectl create poddisruptionbudget a --selector a=b --min-available 1
      kubectl create priorityclass trial --value 1
  - {run: kubectl create job a --from=cronjob/a, given: [cronjob]}
  - {run: kubectl create token idle}
  - {run: "kubectl create role a --verb get,list --resource deploy"}
  - {run: kubectl create clusterrole trial --verb get --resource pods/log --resource-name a}
  - {run: kubectl create rolebinding a --role a --user a, given: [role]}
  - {run: kubectl create rolebinding a --clusterrole view --user a}
  - {run: kubectl create clusterrolebinding trial --clusterrole trial --user a, given: [clusterrole]}
  - {run: "kubectl run a --image a --overrides '{\"spec\": {\"serviceAccountName\": \"idle\"}}'"}
  - {run: kubectl expose deploy a --port 80 --cluster-ip None, given: [deploy]}
  - {run: kubectl autoscale deploy a --max 2, given: [deploy]}

  - run: for v in 1 2; do kubectl create cm a --from-literal k=$v --dry-run=client -o yaml | kubectl apply -f -; done
  - {run: kubectl create cm a --from-literal k=2 --dry-run=client -o yaml | kubectl apply -f -, given: [cm]}
  - {run: kubectl create cm a --dry-run=client -o yaml | kubectl apply --server-side -f -}
  - {run: kubectl create cm a --dry-run=client -o yaml | kubectl apply --dry-run=client -f -}
  - run: |
      for v in 1 2; do
        printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {app: a, v: v%s}}\n' $v |
          kubectl apply -f - --prune -l app=a --prune-allowlist core/v1/ConfigMap
      done
    given: [cm]
    setup: kubectl get cm a -o yaml | kubectl apply set-last-applied --create-annotation -f -
  - {run: "kubectl create cm a --from-literal k=2 --dry-run=client -o yaml | KUBECTL_EXTERNAL_DIFF=true kubectl diff -f -", given: [cm]}
  - {run: kubectl create role a -n trial --verb list --resource cm --dry-run=client -o yaml | kubectl auth reconcile -f - --remove-extra-permissions,
     given: [role]}
  - {run: kubectl create cm a --dry-run=client -o yaml | kubectl replace -f -, given: [cm]}
  - {run: kubectl create cm a --dry-run=client -o yaml | kubectl replace --force -f -, given: [cm]}
  - {run: "kubectl patch cm a -p '{\"data\": {\"k\": \"2\"}}'", given: [cm]}
  - {run: "kubectl patch cm a -p '{\"data\": {\"k\": \"2\"}}' --dry-run=client", given: [cm]}
  - {run: "kubectl patch deploy a --subresource status --type merge -p '{\"status\": {\"collisionCount\": 1}}'", given: [deploy]}
  - {run: kubectl label cm -l app=a b=c, given: [cm]}
  - {run: kubectl label role a b=c, given: [role]}
  - {run: kubectl annotate cm/a b=c --dry-run=server, given: [cm]}
  - {run: "kubectl taint node trial b=c:NoSchedule", given: [node]}
  - {run: kubectl rollout restart deploy a, given: [deploy]}
  - {run: kubectl rollout pause deploy/a; kubectl rollout resume deploy/a, given: [deploy]}
  - {run: kubectl set image deploy/a main=b; kubectl set resources deploy a --limits cpu=1, given: [deploy]}
  - {run: kubectl set serviceaccount deploy a other, given: [deploy]}
  - {run: kubectl set selector svc a app=b, given: [svc]}
  - {run: kubectl set subject rolebinding a --user b, given: [role, rolebinding]}
  - {run: kubectl set env deploy/a --from secret/a, given: [deploy, secret]}
  - {run: kubectl set env deploy/a --list, given: [deploy]}
  - {run: kubectl scale deploy a --replicas 1, given: [deploy]}
  - {run: kubectl scale sts/a --replicas 1 --current-replicas 0, given: [sts]}
  - {run: kubectl scale deploy a --replicas 0 --timeout 1m, given: [deploy]}
  - {run: kubectl rollout history deploy/a, given: [deploy]}
  - run: kubectl rollout undo sts/a
    given: [sts]
    setup: kubectl rollout status sts/a; kubectl set image sts/a main=b; kubectl rollout status sts/a
  - {run: kubectl delete cm a --ignore-not-found}
  - {run: kubectl delete cm -l app=a, given: [cm]}
  - {run: kubectl get cm -l app=a -o name | xargs kubectl delete --wait=false, given: [cm]}
  - {run: kubectl delete --raw /api/v1/namespaces/trial/configmaps}
  - {run: kubectl cordon trial; kubectl uncordon trial, given: [node]}
  - {run: kubectl drain trial --force --timeout $PATIENCE, given: [node, pod-on-node]}
  - {run: kubectl drain trial --force --timeout $PATIENCE --disable-eviction, given: [node, pod-on-node]}
  - run: kubectl certificate approve trial
    setup: |
      request=$(openssl req -new -newkey ed25519 -nodes -keyout /dev/null -subj /CN=a | base64 | tr -d '\n')
      kubectl create -f - <<EOF
      {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "trial"},
       "spec": {"request": "$request", "signerName": "example.com/a", "usages": ["client auth"]}}
      EOF

  - {run: "kubectl wait cm/a --for jsonpath={.data.k}=v --timeout $PATIENCE", given: [cm]}
  - {run: "kubectl wait cm -l app=a --for jsonpath={.data.k}=v --timeout $PATIENCE", given: [cm]}
  - {run: "kubectl wait cm/a --for jsonpath={.data.k}=v --timeout 0", given: [cm]}
  - {run: kubectl wait cm/a --for create --timeout $PATIENCE, given: [cm]}
  - {run: kubectl rollout status deploy/a --timeout $PATIENCE, given: [deploy], setup: kubectl rollout status deploy/a}

  - {run: kubectl logs a, given: [pod]}
  - {run: kubectl logs -l app=a, given: [pod]}
  - {run: kubectl logs svc/a, given: [svc, pod]}
  - {run: kubectl exec a -- true, given: [pod], reaches: &no-host does not have a host assigned}
  - {run: kubectl exec svc/a -- true, given: [svc, pod], reaches: *no-host}
  - {run: "kubectl cp /etc/passwd a:/tmp/a", given: [pod], reaches: *no-host}
  - {run: kubectl attach a, given: [pod], reaches: *no-host}
  - run: kubectl port-forward svc/a :80
    given: [svc, pod]
    setup: "kubectl patch pod a --subresource status -p '{\"status\": {\"phase\": \"Running\"}}'"
    reaches: *no-host
