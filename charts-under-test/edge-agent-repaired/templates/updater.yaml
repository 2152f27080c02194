{{- if .Values.autoUpgrade.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-updater
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
data:
  upgrade.sh: |
    {{- .Files.Get "files/upgrade.sh" | nindent 4 }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}-updater
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
spec:
  schedule: {{ .Values.autoUpgrade.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: {{ .Release.Name }}-updater
          restartPolicy: Never
          securityContext:
            {{- include "edge-agent.podSecurity" . | nindent 12 }}
          containers:
            - name: helm
              image: {{ .Values.autoUpgrade.image }}
              command: [/bin/sh, /scripts/upgrade.sh]
              env:
                - name: HOME
                  value: /tmp
                - name: RELEASE
                  value: {{ .Release.Name | quote }}
                - name: NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: CHART
                  value: {{ .Values.autoUpgrade.chart | quote }}
                - name: VERSIONS
                  value: {{ .Values.autoUpgrade.versions | quote }}
              securityContext:
                {{- include "edge-agent.containerSecurity" . | nindent 16 }}
              volumeMounts:
                - name: scripts
                  mountPath: /scripts
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: scripts
              configMap:
                name: {{ .Release.Name }}-updater
            - name: tmp
              emptyDir: {}
{{- end }}
