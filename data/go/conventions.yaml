# What Go libraries do with what they are given. Patterns are regular expressions that match a whole name.

# Packages whose types are kinds, unless they are among the second group.
kindPackages: '.*/(v1|v\d+(alpha|beta)\d+)|.*/apis?(/.*)?'
otherPackages: 'k8s.io/(apimachinery|client-go|apiserver|component-base)/.*|sigs.k8s.io/controller-runtime.*'
# Kubernetes' own groups are defined and served by these.
builtInPackages: 'k8s.io/(api|client-go|apiextensions-apiserver|kube-aggregator|metrics|kubernetes)(/.*)?'

# A library that is given one of these can make requests that we do not see, unless it is among the quiet ones.
clientRoles: [manager, cached-client, direct-client, client, clientset, group-client, resource-client, dynamic-client, config]
quietPackages: '[a-z0-9/]+|k8s.io/(apimachinery|klog|utils|component-base).*|k8s.io/client-go/(rest|discovery|restmapper|transport|tools|util).*|sigs.k8s.io/controller-runtime.*|github.com/(go-logr|pkg/errors|sirupsen).*|go.uber.org/zap.*'

callbacks:
  # Runs once a value of its type exists.
  always: 'Reconcile'
  # Runs once a library is given the value.
  given: 'Start|Run|Handle|ServeHTTP|Collect|Check|On(Add|Update|Delete)|Create|Update|Delete|Generic|Default|Validate(Create|Update|Delete)|Inject\w+|Sync|Execute'
  # Runs on a kind's own type, once a webhook is registered for it.
  webhook: 'Default|Validate(Create|Update|Delete)'
  # A value with none of those methods, given to such a function, serves an interface that we cannot see.
  # All its exported methods may run.
  registrars: '(Register|New|Add|With|Serve|Handle|Install|Set|Run|Start)\w*'

# What leader election asks for, by a word in the name of its lock.
locks:
  leases: {verbs: [get, create, update], group: coordination.k8s.io, resource: leases}
  configmaps: {verbs: [get, create, update], resource: configmaps}
  endpoints: {verbs: [get, create, update], resource: endpoints}
