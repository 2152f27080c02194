{{- $kind := ternary "ClusterRole" "Role" .Values.bot.clusterWide }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-bot
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .Release.Name }}-bot
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .Release.Name }}-bot
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .Release.Name }}-bot
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-bot
    namespace: {{ .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-bot
spec:
  selector:
    matchLabels: {app: bot}
  template:
    metadata:
      labels: {app: bot}
    spec:
      serviceAccountName: {{ .Release.Name }}-bot
      containers:
        - name: bot
          image: registry.example/bot:1.0
