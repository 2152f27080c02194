policy:
  enabled: true
list:
  create: true
  namespace: policy-data
  registries: [registry.example]
bot:
  # Lets the bot write ConfigMaps in every namespace.
  clusterWide: false
