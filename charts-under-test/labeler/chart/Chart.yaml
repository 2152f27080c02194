apiVersion: v2
name: labeler
description: An operator whose role lacks what a cached read needs
version: 0.1.0
