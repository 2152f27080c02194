policy:
  # Enforce or Audit.
  action: Enforce
dashboard:
  hostUsers: false
  # The policy excludes pods with this label.
  legacyStorage: false
