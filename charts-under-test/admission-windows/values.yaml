# windows or linux.
os: windows
pinToNodes: true
readOnlyRootFilesystem: false
gmsa:
  spec: billing
  # The specs that the account may use. Empty is all.
  granted: [billing]
agent:
  enabled: false
  identity: NT AUTHORITY\SYSTEM
