version: 1
name: kube-rbac-proxy
images: ["*kube-rbac-proxy", "*kube-rbac-proxy-rhel*"]
commands: [kube-rbac-proxy]
complete: true
checkedUpTo: 0.21.0
otherIdentity: [--kubeconfig]
sources:
  - repository: brancz/kube-rbac-proxy
    ref: v0.21.0
    paths: [cmd/kube-rbac-proxy/app/kube-rbac-proxy.go, cmd/kube-rbac-proxy/app/options]
rules:
  - because: it authenticates each request with the API server
    firstOf:
      - when: {--oidc-issuer: true}
      # Clients that show a certificate need no review of a token.
      - when: {--client-ca-file: true}
        tolerates: [{verbs: [create], resources: [tokenreviews]}]
      - needs: [{verbs: [create], resources: [tokenreviews]}]
  - because: it authorizes each request with the API server
    let:
      config: {from: --config-file, read: file}
    firstOf:
      - when: {config.authorization.static: true}
        tolerates: [{verbs: [create], resources: [subjectaccessreviews]}]
      - needs: [{verbs: [create], resources: [subjectaccessreviews]}]
