{{- define "scope" -}}
match:
  any:
    - resources:
        kinds: [Pod]
        namespaceSelector:
          matchLabels: {example.com/user-namespaces: enabled}
exclude:
  any:
    - resources:
        selector:
          matchLabels: {example.com/legacy-storage: "true"}
{{- end }}
