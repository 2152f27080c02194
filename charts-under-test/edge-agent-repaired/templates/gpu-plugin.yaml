{{- if .Values.gpu.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-gpu-plugin
  namespace: {{ .Values.gpu.namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}-gpu-plugin
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}-gpu-plugin
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - key: {{ .Values.gpu.vendor }}.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: device-plugin
          image: {{ index .Values.gpu.images .Values.gpu.vendor }}
          securityContext:
            {{- include "edge-agent.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - name: device-plugins
              mountPath: /var/lib/kubelet/device-plugins
      volumes:
        - name: device-plugins
          hostPath:
            path: /var/lib/kubelet/device-plugins
{{- end }}
