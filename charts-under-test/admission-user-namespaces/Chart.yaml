apiVersion: v2
name: admission-user-namespaces
description: A Kyverno policy that turns user namespaces on, and a dashboard under it
version: 0.1.0
