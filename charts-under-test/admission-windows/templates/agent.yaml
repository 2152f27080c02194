{{- if .Values.agent.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      os: {name: windows}
      nodeSelector:
        kubernetes.io/os: windows
        node.kubernetes.io/windows-build: 10.0.20348
      hostNetwork: true
      securityContext:
        windowsOptions:
          hostProcess: true
          runAsUserName: {{ .Values.agent.identity | quote }}
      containers:
        - name: agent
          image: registry.example/agent:1.0
{{- end }}
