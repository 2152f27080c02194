version: 1
name: metrics-server
images: [metrics-server, metrics-server-amd64, metrics-server-arm64, mirrored-metrics-server]
commands: [metrics-server]
complete: true
checkedUpTo: 0.9.0
otherIdentity: [--kubeconfig]
sources:
  - {repository: kubernetes-sigs/metrics-server, ref: v0.9.0, paths: [cmd/metrics-server/app/options/options.go, pkg]}
  - {repository: kubernetes-sigs/metrics-server, ref: v0.5.2, paths: [pkg]}
rules:
  - because: it serves metrics for every node and pod
    needs: [{verbs: [list, watch], resources: [nodes, pods]}]
  - because: it scrapes each kubelet with its own token
    unless: {--kubelet-client-certificate: true, --deprecated-kubelet-completely-insecure: true}
    firstOf:
      - {versions: "<0.6", needs: [{verbs: [get], resources: [nodes/stats]}]}
      - needs: [{verbs: [get], resources: [nodes/metrics]}]
  - because: as an aggregated API it leaves authorization to the API server
    unless: {--authorization-kubeconfig: true}
    needs: [{verbs: [create], resources: [subjectaccessreviews]}]
  - unless: {--authentication-kubeconfig: true}
    # Requests that come through the aggregator carry a certificate, not a token.
    tolerates: [{verbs: [create], resources: [tokenreviews]}]
    rules:
      - unless: {--authentication-skip-lookup: true, --authentication-tolerate-lookup-failure: true}
        because: as an aggregated API it reads the aggregator's CA
        firstOf:
          - when: {--requestheader-client-ca-file: true}
            tolerates: &authentication
              - verbs: [get, list, watch]
                resources: [configmaps]
                namespace: kube-system
                name: extension-apiserver-authentication
          - needs: *authentication
