{{- if .Values.autoUpgrade.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-updater
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-updater
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
rules:
  # Helm's release records.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, delete]
  # --atomic waits for the Deployment's rollout.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list]
  # The chart's own objects.
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: ["{{ .Release.Name }}-agent", "{{ .Release.Name }}-updater"]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [services]
    resourceNames: ["{{ .Release.Name }}-agent"]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["{{ .Release.Name }}-updater"]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: ["{{ .Release.Name }}-agent"]
    verbs: [get, patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    resourceNames: ["{{ .Release.Name }}-updater"]
    verbs: [get, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: ["{{ .Release.Name }}-updater"]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-updater
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name }}-updater
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-updater
    namespace: {{ .Release.Namespace }}
{{- end }}
