apiVersion: v1
kind: ServiceAccount
metadata: {name: updater}
---
apiVersion: v1
kind: Pod
metadata: {name: updater}
spec:
  serviceAccountName: updater
  containers:
    - {name: main, image: "alpine/helm:3.19.0", args: [upgrade, {{ .Release.Name }}, ./chart]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: updater}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}
  - {apiGroups: [""], resources: [pods, serviceaccounts], verbs: [get, patch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, patch]}
  {{- if .Values.cache }}
  - {apiGroups: [""], resources: [services], verbs: [get, create, patch, delete]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: updater}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: updater}
subjects: [{kind: ServiceAccount, name: updater}]
{{- if .Values.cache }}
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {ports: [{port: 6379}]}
{{- end }}
