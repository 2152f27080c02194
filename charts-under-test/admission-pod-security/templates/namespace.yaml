apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  {{- with .Values.level }}
  labels:
    pod-security.kubernetes.io/enforce: {{ . }}
    pod-security.kubernetes.io/enforce-version: v1.35
  {{- end }}
