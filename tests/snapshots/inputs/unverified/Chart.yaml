apiVersion: v2
name: licensed
version: 1.0.0
