# How charts and programs say in which namespaces a controller works. Each is a regular expression over a name in lower
# case, without `-`, `_` and `.`.

# Flags and variables that list the namespaces to watch. A lone `--namespace` is left out, since it is as often the
# namespace of Vault, Consul or a metric.
watchSettings:
  - '(watch|watched|watching|managed|informers?)namespaces?$'
  - 'namespaces?(towatch|watch)$'
  - 'targetnamespaces$'
  - '^(namespaces|namespacescope|scopenamespaces?|strimzinamespace)$'
# Settings that look like those, but name what to leave out.
exceptSettings: ['exclu|ignor|deny|skip|exempt|unwatch|unmanaged|notwatch']
# Values of such a setting that stand for no one namespace.
anyNamespace: [all, "true", "false", none]

# The last key of a value that confines a chart to namespaces when it is true.
confinedWhenTrue:
  - '^(is|use|enable)?namespaced(rbac|roles?|mode|scope|install|installation)?$'
  - '^(is|use|enable)?namespace(scoped?|only|mode|restricted)$'
  - '(single|own|current|release)namespace(only|mode)?$'
  - '^(scoped?|scopedrbac)$'
# The same, when it is false.
confinedWhenFalse:
  - '^(is|use|enable)?cluster(wide|scoped?)(access|rbac|mode|install|installation)?$'
  - '^(use)?clusterrole$'
  - '^watch(all|any)namespaces?$'
  - '^(watchglobally|allnamespaces|clusterinstall)$'
