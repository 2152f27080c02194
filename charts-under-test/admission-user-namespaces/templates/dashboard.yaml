apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-dashboard
spec:
  selector:
    matchLabels: {app: dashboard}
  template:
    metadata:
      labels:
        app: dashboard
        example.com/legacy-storage: {{ .Values.dashboard.legacyStorage | quote }}
    spec:
      hostUsers: {{ .Values.dashboard.hostUsers }}
      containers:
        - name: dashboard
          image: registry.example/dashboard:1.0
