{{- if and .Values.autoUpgrade.enabled .Values.gpu.enabled }}
# The device plugin lives outside the release's namespace, where the updater's main Role does not reach.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-updater-gpu
  namespace: {{ .Values.gpu.namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: ["{{ .Release.Name }}-gpu-plugin"]
    verbs: [get, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: ["{{ .Release.Name }}-updater-gpu"]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-updater-gpu
  namespace: {{ .Values.gpu.namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name }}-updater-gpu
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-updater
    namespace: {{ .Release.Namespace }}
{{- end }}
