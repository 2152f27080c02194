apiVersion: v2
name: admission-allow-list
description: A policy that reads the allowed registries from a ConfigMap, and a bot that writes ConfigMaps
version: 0.1.0
