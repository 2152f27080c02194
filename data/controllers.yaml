# What the evidence in a chart assumes of controllers.

# API groups whose CRDs come as a bundle, of which each controller implements a part.
sharedGroups:
  - gateway.networking.k8s.io
  - gateway.networking.x-k8s.io
  - groupsnapshot.storage.k8s.io
  - inference.networking.k8s.io
  - inference.networking.x-k8s.io
  - multicluster.x-k8s.io
  - openreports.io
  - policy.networking.k8s.io
  - snapshot.storage.k8s.io
  - wgpolicyk8s.io

# Resources that a controller writes for its own sake, so that they say nothing of what it manages.
housekeeping: [events, leases]

# A flag, variable or line of a config file that matches this says where a program works, and not what it does.
scopeSetting: '(?i)namespace|scope|cluster[-_.]?wide|watch[-_.]?(all|any|global)'

# A setting that matches this, and names a kind, may turn that kind's controller off.
switchSetting: '(?i)enable|disable|controller|reconcil|feature|process|skip|ignore|exclude|watch|crd|[=:] *"?(true|false|off)\b'
