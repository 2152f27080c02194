# What the Pod Security Standards allow, from kubernetes/pod-security-admission 8f84a87 (policy/).
# Each list is keyed by the minor version of the policy that first allows its entries.

baselineCapabilities:
  0: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, MKNOD, NET_BIND_SERVICE, SETFCAP, SETGID, SETPCAP,
    SETUID, SYS_CHROOT]
restrictedCapabilities:
  0: [NET_BIND_SERVICE]
restrictedVolumes:
  0: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
seLinuxTypes:
  0: ["", container_t, container_init_t, container_kvm_t]
  31: [container_engine_t]
sysctls:
  0: [kernel.shm_rmid_forced, net.ipv4.ip_local_port_range, net.ipv4.ip_unprivileged_port_start,
    net.ipv4.ping_group_range, net.ipv4.tcp_syncookies]
  27: [net.ipv4.ip_local_reserved_ports]
  29: [net.ipv4.tcp_fin_timeout, net.ipv4.tcp_keepalive_intvl, net.ipv4.tcp_keepalive_probes,
    net.ipv4.tcp_keepalive_time]
  32: [net.ipv4.tcp_rmem, net.ipv4.tcp_wmem]
  37: [net.ipv4.tcp_notsent_lowat, net.ipv4.tcp_slow_start_after_idle]
