apiVersion: v2
name: admission-windows
description: A Windows service with a gMSA identity, and a HostProcess agent
version: 0.1.0
