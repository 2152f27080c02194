apiVersion: v2
name: excess
version: 0.1.0
