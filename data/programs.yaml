# What the programs in a container's scripts are. docs/scripts.md explains how each list is used.
version: 1

shells: [sh, bash, ash, dash, ksh, zsh]

# Programs whose requests are worked out from their arguments.
clients: [kubectl, oc, curl, wget]

# Programs that run the rest of their arguments. `valued` flags take a value; `operands` come before the command.
wrappers:
  builtin: {}
  busybox: {}
  catatonit: {}
  command: {}
  dumb-init: {valued: [-r, --rewrite]}
  env: {valued: [-u, --unset, -C, --chdir]}
  exec: {valued: [-a]}
  flock: {valued: [-w, --timeout, -E], operands: 1}
  gosu: {operands: 1}
  ionice: {valued: [-c, -n]}
  nice: {valued: [-n]}
  nohup: {}
  setsid: {}
  stdbuf: {valued: [-i, -o, -e]}
  su-exec: {operands: 1}
  sudo: {valued: [-u, --user, -g, --group]}
  time: {valued: [-f, -o]}
  timeout: {valued: [-s, --signal, -k, --kill-after], operands: 1}
  tini: {valued: [-p, -e]}
  tini-static: {valued: [-p, -e]}
  watch: {valued: [-n, --interval]}

# Subcommands of cloud clients that point kubectl at another cluster.
kubeconfigWriters: [get-credentials, update-kubeconfig]

# Programs that print some of the lines that they read, unchanged.
lineFilters: [egrep, fgrep, grep, head, shuf, sort, tac, tail, uniq]

# Builtins and programs that never call the API server.
utilities: [
  addgroup, adduser, alias, apk, apt, apt-get, arch, awk, base32, base64, basename, bc, bunzip2, bzcat, bzip2, cal,
  cfssl, cfssljson, chattr, chcon, chgrp, chmod, chown, cksum, clear, cmp, column, comm, cp, cut, date, dd, df, diff,
  dig, dirname, dirs, disown, dmesg, dnf, dos2unix, du, expand, expr, file, find, findmnt, fmt, fold, free, gawk, getconf,
  getent, getopt, git, gpg, groupadd, groups, gunzip, gzip, hash, hexdump, host, hostname, htpasswd, id, ifconfig,
  inotifywait, install, ip, ip6tables, iptables, jobs, join, jq, keytool, kill, killall, ln, logger, ls, lsblk, lsmod,
  lsof, md5sum, microdnf, mkdir, mkfifo, mknod, modprobe, mongo, mongodump, mongosh, mount, mountpoint, mv, mysql,
  mysqladmin, mysqldump, mariadb, mariadb-admin, nc, ncat, netcat, netstat, nl, nproc, nslookup, od, openssl, paste,
  pg_dump, pg_dumpall, pg_isready, pg_restore, pgrep, pidof, ping, pkill, printenv, ps, psql, readlink, realpath,
  redis-cli, rev, rm, rmdir, rsync, sed, seq, sha1sum, sha256sum, sha512sum, shopt, sleep, split, ss, ssh-keygen,
  ssh-keyscan, stat, strings, stty, sync, sysctl, tar, telnet, touch, tput, tr, tree, truncate, ulimit, umask, umount,
  uname, unlink, unzip, update-ca-certificates, update-ca-trust, uptime, useradd, usleep, uuidgen, valkey-cli, wait,
  wait-shutdown, wc, whoami, xxd, xz, xzcat, yes, yq, yum, zcat, zip, grpc_health_probe, grpc-health-probe,
]

# Entrypoints by the last part of an image's repository, which mirrors keep. An empty one runs the arguments as given.
entrypoints:
  kubectl: [kubectl, "kubectl-*", "*-kubectl"]
  oc: [oc]
  helm: [helm]
  curl: [curl, "*-curl"]
  bash: [bash]
  "": [
    alpine, amazonlinux, bitnami-shell, busybox, centos, cli, debian, fedora, helm-kubectl, k8s, minideb, origin-cli,
    os-shell, ose-cli, "ose-cli-*", pause, rockylinux, ubi, ubi-micro, ubi-minimal, "ubi8*", "ubi9*", ubuntu, wolfi-base,
  ]

# Variables that the shell, the runtime or nearly every image sets.
runtimeVariables: [
  "BASH*", "EPOCH*", EUID, FUNCNAME, HOME, HOSTNAME, LANG, LINENO, OLDPWD, OPTARG, OPTIND, OSTYPE, PATH, PIPESTATUS,
  PPID, RANDOM, SECONDS, SHELL, SHLVL, TERM, UID, USER, JOB_COMPLETION_INDEX, "*_SERVICE_HOST", "*_SERVICE_PORT*",
  "*_PORT_*_TCP*", "*_HOME", "*_VERSION", "AWS_*", "AZURE_*",
]
