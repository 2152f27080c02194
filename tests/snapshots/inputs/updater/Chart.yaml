apiVersion: v2
name: updater
version: 0.1.0
