# Logs each request of a ServiceAccount, without its body, for `helm-rbac audit --audit-log`.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: [system:serviceaccounts]
