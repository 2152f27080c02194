# The Pod Security level of the namespace. Empty leaves it unlabelled.
level: restricted
volumePermissions:
  # Runs chown as root before the server starts.
  enabled: false
userNamespace: false
