{{- $namespace := .Values.namespaceOverride | default .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-cache
  namespace: {{ $namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-cache
  namespace: {{ $namespace }}
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      serviceAccountName: {{ .Release.Name }}-cache
      automountServiceAccountToken: false
      securityContext:
        runAsUser: {{ .Values.runAsUser }}
      containers:
        - name: cache
          image: registry.example/cache:1.0
{{- if and .Values.scc (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-cache-scc
  namespace: {{ $namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:{{ .Values.scc }}
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-cache
    namespace: {{ $namespace }}
{{- end }}
