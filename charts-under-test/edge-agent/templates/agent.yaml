apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}-agent
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}-agent
    spec:
      serviceAccountName: {{ .Release.Name }}-agent
      securityContext:
        {{- include "edge-agent.podSecurity" . | nindent 8 }}
      containers:
        - name: agent
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          ports:
            - name: http
              containerPort: 8080
          securityContext:
            {{- include "edge-agent.containerSecurity" . | nindent 12 }}
          {{- if .Values.gpu.enabled }}
          resources:
            limits:
              {{ .Values.gpu.vendor }}.com/gpu: 1
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "edge-agent.labels" . | nindent 4 }}
spec:
  selector:
    app: {{ .Release.Name }}-agent
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
