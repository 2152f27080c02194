version: 1
name: reloader
images: [stakater/reloader, "*stakater-reloader"]
commands: [manager, reloader]
complete: true
checkedUpTo: 1.4.21
sources:
  - repository: stakater/Reloader
    ref: 655a2b38
    paths:
      - internal/pkg/callbacks/rolling_upgrade.go
      - internal/pkg/cmd/reloader.go
      - internal/pkg/handler/upgrade.go
      - internal/pkg/util/util.go
      - pkg/common/common.go
rules:
  - let:
      ns: {from: [--namespaces, $KUBERNETES_NAMESPACE], repeated: true, split: ","}
      ignored: {from: --resources-to-ignore, repeated: true, split: ","}
      ignoredWorkloads: {from: --ignored-workload-types, repeated: true, split: ","}
    tolerates: [{verbs: [create, patch], resources: [events], namespace: <ns>}]
    rules:
      - because: it watches ConfigMaps and Secrets for changes
        rules:
          - unless: {ignored: [configmaps]}
            needs: [{verbs: [list, watch], resources: [configmaps], namespace: <ns>}]
          - unless: {ignored: [secrets]}
            needs: [{verbs: [list, watch], resources: [secrets], namespace: <ns>}]
      - when: {--namespace-selector: true}
        because: --namespace-selector is set
        firstOf:
          - versions: "<1.0.22"
            needs: [{verbs: [get], resources: [namespaces]}]
          - unless: {ns: true}
            needs: [{verbs: [list, watch], resources: [namespaces]}]
      - unless: {--webhook-url: true}
        because: it restarts workloads
        rules:
          - versions: "<0.0.43"
            partial: releases before 0.0.43 are not in its profile
          - versions: ">=0.0.43, <1.4.3"
            needs: [{verbs: [list, update], resources: [deployments, daemonsets, statefulsets], namespace: <ns>}]
          - versions: ">=1.4.3"
            needs: [{verbs: [list, patch], resources: [deployments, daemonsets, statefulsets], namespace: <ns>}]
            tolerates: [{verbs: [get, update], resources: [deployments, daemonsets, statefulsets], namespace: <ns>}]
          - versions: ">=1.4.3, <1.4.5"
            needs: [{verbs: [get], resources: [deployments, daemonsets, statefulsets], namespace: <ns>}]
          # A refused list is logged on every change, and workloads of that kind are never reloaded.
          - versions: ">=1.0.42"
            unless: {ignoredWorkloads: [cronjobs]}
            tolerates: [{verbs: [get], resources: [cronjobs], namespace: <ns>}]
            needs: [{verbs: [list], resources: [cronjobs], namespace: <ns>}]
            # After this refusal it also skips the DaemonSets and StatefulSets of the same change.
            rules:
              - because: it reloads a CronJob by starting a Job, even where Jobs themselves are ignored
                needs: [{verbs: [create], resources: [jobs], namespace: <ns>}]
          - versions: ">=1.3"
            unless: {ignoredWorkloads: [jobs]}
            needs: [{verbs: [list, create, delete], resources: [jobs], namespace: <ns>}]
            tolerates: [{verbs: [get], resources: [jobs], namespace: <ns>}]
          # Used only where the cluster turns out to be OpenShift.
          - versions: "<1.4.5"
            tolerates:
              - verbs: [list, get, update, patch]
                apiGroup: apps.openshift.io
                resources: [deploymentconfigs]
                namespace: <ns>
          - when: {--is-Argo-Rollouts: ["true"]}
            because: --is-Argo-Rollouts is set
            needs: [{verbs: [list, update], apiGroup: argoproj.io, resources: [rollouts], namespace: <ns>}]
            tolerates: [{verbs: [get, patch], apiGroup: argoproj.io, resources: [rollouts], namespace: <ns>}]
      - when: {--enable-csi-integration: true}
        because: --enable-csi-integration is set
        needs:
          - verbs: [list, watch]
            apiGroup: secrets-store.csi.x-k8s.io
            resources: [secretproviderclasspodstatuses]
            namespace: <ns>
          - {verbs: [get], apiGroup: secrets-store.csi.x-k8s.io, resources: [secretproviderclasses], namespace: <ns>}
  - when: {--enable-ha: true}
    because: --enable-ha elects a leader
    let:
      lockNamespace: {from: [$POD_NAMESPACE, pod.namespace]}
      lockName: {default: stakater-reloader-lock}
    use: lease
  - versions: ">=1.4.6"
    when: {$RELOADER_NAMESPACE: true}
    tolerates: [{verbs: [get, create, update], resources: [configmaps], namespace: <$RELOADER_NAMESPACE>}]
