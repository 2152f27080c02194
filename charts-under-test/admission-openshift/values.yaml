runAsUser: 1001
# The SCC that the account may use. Empty grants none.
scc: nonroot-v2
# Empty is the release's namespace.
namespaceOverride: ""
