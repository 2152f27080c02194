apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: {{ .Release.Name }}-user-namespaces
spec:
  rules:
    - name: add
      {{- include "scope" . | nindent 6 }}
      mutate:
        patchStrategicMerge:
          spec:
            +(hostUsers): false
    - name: require
      {{- include "scope" . | nindent 6 }}
      validate:
        failureAction: {{ .Values.policy.action }}
        pattern:
          spec:
            =(hostUsers): false
