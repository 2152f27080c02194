apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-billing
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-billing
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      serviceAccountName: {{ .Release.Name }}-billing
      automountServiceAccountToken: false
      os:
        name: {{ .Values.os }}
      {{- if .Values.pinToNodes }}
      nodeSelector:
        kubernetes.io/os: {{ .Values.os }}
      {{- end }}
      {{- if eq .Values.os "windows" }}
      securityContext:
        windowsOptions:
          gmsaCredentialSpecName: {{ .Values.gmsa.spec }}
      {{- end }}
      containers:
        - name: billing
          image: registry.example/billing:1.0
          {{- if .Values.readOnlyRootFilesystem }}
          securityContext:
            readOnlyRootFilesystem: true
          {{- end }}
