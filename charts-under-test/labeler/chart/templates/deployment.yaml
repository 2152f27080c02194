apiVersion: apps/v1
kind: Deployment
metadata:
  name: labeler
spec:
  selector:
    matchLabels: {app: labeler}
  template:
    metadata:
      labels: {app: labeler}
    spec:
      serviceAccountName: labeler
      containers:
        - name: manager
          image: example.com/labeler:0.1.0
          args: ["--leader-elect={{ .Values.leaderElection }}"]
