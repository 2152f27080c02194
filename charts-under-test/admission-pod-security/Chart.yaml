apiVersion: v2
name: admission-pod-security
description: A web server in a namespace that enforces the Restricted level
version: 0.1.0
