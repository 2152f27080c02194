{{- if .Values.policy.enabled }}
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: {{ .Release.Name }}-registries
spec:
  rules:
    - name: allowed-registries
      match:
        any:
          - resources:
              kinds: [Pod]
      exclude:
        any:
          - resources:
              namespaces: [policy-data]
      context:
        - name: allowed
          configMap:
            name: allowed-registries
            namespace: {{ .Values.list.namespace }}
      validate:
        failureAction: Enforce
        deny:
          conditions:
            any:
              - key: {{ "{{ images.containers.*.registry }}" | quote }}
                operator: AnyNotIn
                value: {{ "{{ allowed.data.registries }}" | quote }}
{{- end }}
