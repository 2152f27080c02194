{{- if eq .Values.os "windows" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-billing
rules:
  - apiGroups: [windows.k8s.io]
    resources: [gmsacredentialspecs]
    resourceNames: {{ toJson .Values.gmsa.granted }}
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-billing
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name }}-billing
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-billing
    namespace: {{ .Release.Namespace }}
{{- end }}
