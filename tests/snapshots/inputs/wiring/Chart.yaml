apiVersion: v2
name: wiring
version: 0.1.0
