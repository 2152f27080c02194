apiVersion: v2
name: edge-agent
description: An inference agent for customer clusters, which upgrades its own release every night.
version: 1.4.1
appVersion: "2.7.1"
