# From kubernetes/kubernetes (pkg/apis/core/validation) and Kubernetes' pages on Windows.

# What the API server forbids with `os.name: windows`, whatever the value.
linuxOnly:
  spec: [hostUsers, resources, shareProcessNamespace]
  podSecurityContext: [appArmorProfile, fsGroup, fsGroupChangePolicy, runAsGroup, runAsUser, seLinuxChangePolicy,
    seLinuxOptions, seccompProfile, supplementalGroups, supplementalGroupsPolicy]
  containerSecurityContext: [allowPrivilegeEscalation, appArmorProfile, capabilities, privileged, procMount,
    readOnlyRootFilesystem, runAsGroup, runAsUser, seLinuxOptions, seccompProfile]

# Parts of an image's name that only Windows images have.
imageMarks: [mcr.microsoft.com/windows, nanoserver, servercore]

# Values of the node label node.kubernetes.io/windows-build.
builds:
  10.0.17763: Server 2019
  10.0.20348: Server 2022
  10.0.26100: Server 2025
