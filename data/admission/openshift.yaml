# OpenShift 4.20, from openshift/cluster-kube-apiserver-operator c813e820b and openshift/apiserver-library-go a8019f39f.

# Namespaces in which SCC admission does not run.
skippedNamespaces: [default, kube-system, kube-public, openshift, openshift-infra, openshift-node]

# The Kubernetes minor version whose safe sysctls SCCs accept.
safeSysctlsOf: 32

# The default SCCs, in the fields of the object. An absent strategy is RunAsAny, and absent `allowPrivilegeEscalation`
# is true. The ClusterRoleBindings that give restricted-v2 and -v3 to everyone are written as `groups`.
constraints:
  anyuid:
    groups: ['system:cluster-admins']
    priority: 10
    requiredDropCapabilities: [MKNOD]
    seLinuxContext: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  hostaccess:
    allowHostDirVolumePlugin: true
    allowHostIPC: true
    allowHostNetwork: true
    allowHostPID: true
    allowHostPorts: true
    fsGroup: {type: MustRunAs}
    requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, hostPath, image, persistentVolumeClaim, projected, secret]
  hostmount-anyuid:
    allowHostDirVolumePlugin: true
    requiredDropCapabilities: [MKNOD]
    seLinuxContext: {type: MustRunAs}
    users: ['system:serviceaccount:openshift-infra:pv-recycler-controller']
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, hostPath, image, nfs, persistentVolumeClaim, projected, secret]
  hostmount-anyuid-v2:
    allowHostDirVolumePlugin: true
    requiredDropCapabilities: [MKNOD]
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, hostPath, image, nfs, persistentVolumeClaim, projected, secret]
  hostnetwork:
    allowHostNetwork: true
    allowHostPorts: true
    fsGroup: {type: MustRunAs}
    requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    supplementalGroups: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  hostnetwork-v2:
    allowHostNetwork: true
    allowHostPorts: true
    allowPrivilegeEscalation: false
    allowedCapabilities: [NET_BIND_SERVICE]
    fsGroup: {type: MustRunAs}
    requiredDropCapabilities: [ALL]
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    seccompProfiles: [runtime/default]
    supplementalGroups: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  nested-container:
    allowedCapabilities: [SETUID, SETGID]
    fsGroup: {type: MustRunAs, ranges: [{min: 0, max: 65534}]}
    runAsUser: {type: MustRunAsRange, uidRangeMin: 0, uidRangeMax: 65534}
    seLinuxContext: {type: MustRunAs, seLinuxOptions: {type: container_engine_t}}
    seccompProfiles: ['*']
    supplementalGroups: {type: MustRunAs, ranges: [{min: 0, max: 65534}]}
    userNamespaceLevel: RequirePodLevel
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  nonroot:
    requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
    runAsUser: {type: MustRunAsNonRoot}
    seLinuxContext: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  nonroot-v2:
    allowPrivilegeEscalation: false
    allowedCapabilities: [NET_BIND_SERVICE]
    requiredDropCapabilities: [ALL]
    runAsUser: {type: MustRunAsNonRoot}
    seLinuxContext: {type: MustRunAs}
    seccompProfiles: [runtime/default]
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  privileged:
    allowHostDirVolumePlugin: true
    allowHostIPC: true
    allowHostNetwork: true
    allowHostPID: true
    allowHostPorts: true
    allowPrivilegedContainer: true
    allowedCapabilities: ['*']
    allowedUnsafeSysctls: ['*']
    groups: ['system:cluster-admins', 'system:nodes', 'system:masters']
    seccompProfiles: ['*']
    users: ['system:admin', 'system:serviceaccount:openshift-infra:build-controller']
    volumes: ['*']
  restricted:
    fsGroup: {type: MustRunAs}
    requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  restricted-v2:
    allowPrivilegeEscalation: false
    allowedCapabilities: [NET_BIND_SERVICE]
    fsGroup: {type: MustRunAs}
    groups: ['system:authenticated']
    requiredDropCapabilities: [ALL]
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    seccompProfiles: [runtime/default]
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
  restricted-v3:
    allowPrivilegeEscalation: false
    allowedCapabilities: [NET_BIND_SERVICE]
    fsGroup: {type: MustRunAs, ranges: [{min: 1000, max: 65534}]}
    groups: ['system:authenticated']
    requiredDropCapabilities: [ALL]
    runAsUser: {type: MustRunAsRange, uidRangeMin: 1000, uidRangeMax: 65534}
    seLinuxContext: {type: MustRunAs}
    seccompProfiles: [runtime/default]
    supplementalGroups: {type: MustRunAs, ranges: [{min: 1000, max: 65534}]}
    userNamespaceLevel: RequirePodLevel
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
