version: 1
name: kube-webhook-certgen
images: ["*kube-webhook-certgen"]
commands: [kube-webhook-certgen]
complete: true
checkedUpTo: 1.6.9
otherIdentity: [--kubeconfig]
sources:
  - repository: kubernetes/ingress-nginx
    ref: controller-v1.15.1
    paths: [images/kube-webhook-certgen/rootfs/cmd, images/kube-webhook-certgen/rootfs/pkg/k8s/k8s.go]
  - {repository: jet/kube-webhook-certgen, ref: v1.5.2, paths: [cmd, pkg/k8s/k8s.go]}
rules:
  - firstOf:
      - when: {args: [create]}
        because: it keeps the certificate in a Secret
        needs:
          - {verbs: [get], resources: [secrets], namespace: <--namespace>, name: <--secret-name>}
          - {verbs: [create], resources: [secrets], namespace: <--namespace>}
      - when: {args: [patch]}
        because: it copies the CA from a Secret to whatever calls the webhook
        needs: [{verbs: [get], resources: [secrets], namespace: <--namespace>, name: <--secret-name>}]
        rules:
          - when: {--webhook-name: true}
            rules:
              - unless: {--patch-validating: false}
                needs: [{verbs: [get, update], resources: [validatingwebhookconfigurations], name: <--webhook-name>}]
              - unless: {--patch-mutating: false}
                needs: [{verbs: [get, update], resources: [mutatingwebhookconfigurations], name: <--webhook-name>}]
          - when: {--apiservice-name: true}
            needs: [{verbs: [get, update], resources: [apiservices], name: <--apiservice-name>}]
      - partial: its subcommand is neither create nor patch
