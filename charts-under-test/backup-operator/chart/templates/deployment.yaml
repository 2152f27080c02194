apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup-operator
spec:
  selector:
    matchLabels: {app: backup-operator}
  template:
    metadata:
      labels: {app: backup-operator}
    spec:
      serviceAccountName: backup-operator
      containers:
        - name: manager
          image: example.com/backup-operator:0.1.0
          args: ["--leader-elect={{ .Values.leaderElection }}"]
