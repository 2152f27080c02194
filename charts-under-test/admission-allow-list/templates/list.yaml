{{- if .Values.list.create }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: allowed-registries
  namespace: {{ .Values.list.namespace }}
data:
  registries: {{ toJson .Values.list.registries | quote }}
{{- end }}
