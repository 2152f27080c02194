apiVersion: v2
name: admission-openshift
description: A cache with a fixed user, and the SCC that it is granted
version: 0.1.0
