apiVersion: v2
name: backup-operator
description: An operator whose role lacks what a cached read needs
version: 0.1.0
