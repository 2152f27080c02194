apiVersion: v1
kind: ServiceAccount
metadata: {name: quiet}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Pod
metadata: {name: quiet}
spec:
  serviceAccountName: quiet
  containers: [{name: main, image: "bitnami/kubectl:1.33", args: [get, pods]}]
---
apiVersion: v1
kind: Pod
metadata: {name: stranded}
spec:
  serviceAccountName: nobody
  hostUsers: false
  hostNetwork: true
  containers: [{name: main, image: example.com/app}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: idle}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: spare}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: spare}
