# What Go libraries do with what they are given. Patterns are regular expressions that match a whole name.

# Packages whose types are kinds, unless they are among the second group.
kindPackages: '.*/(v1|v\d+(alpha|beta)\d+)|.*/apis?(/.*)?'
otherPackages: 'k8s.io/(apimachinery|client-go|apiserver|component-base)/.*|sigs.k8s.io/controller-runtime.*'
# Kubernetes' own groups are defined and served by these.
builtInPackages: 'k8s.io/(api|client-go|apiextensions-apiserver|kube-aggregator|metrics|kubernetes)(/.*)?|.*/injection/(kube|apiextensions)/.*'

# A library that is given one of these can make requests that we do not see, unless it is among the quiet ones.
clientRoles: [manager, cached-client, direct-client, client, clientset, group-client, resource-client, dynamic-client, config]
quietPackages: '[a-z0-9/]+|k8s.io/(apimachinery|klog|utils|component-base).*|k8s.io/client-go/(kubernetes/typed|rest|discovery|restmapper|transport|tools|util).*|sigs.k8s.io/controller-runtime.*|github.com/(go-logr|pkg/errors|sirupsen).*|go.uber.org/zap.*'
# These find their own client, so a program that imports one makes requests that we do not see.
frameworks: 'k8s.io/(apiserver/pkg/server|cloud-provider|kubernetes/cmd|kube-state-metrics)(/.*)?|sigs.k8s.io/(custom-metrics-apiserver|karpenter|sig-storage-lib-external-provisioner|cli-utils)/.*|knative.dev/pkg/(injection/sharedmain|webhook)|github.com/crossplane/(crossplane-runtime|upjet)/.*|github.com/openshift/library-go/pkg/(controller|operator)/.*'

# The groups of well-known packages. A * stands for the part of the path that is captured.
groups:
  - {package: 'sigs.k8s.io/gateway-api/apis/.*', group: gateway.networking.k8s.io}
  - {package: 'github.com/(prometheus-operator|coreos)/prometheus-operator/pkg/(apis|client)/.*', group: monitoring.coreos.com}
  - {package: 'github.com/(cert-manager|jetstack)/cert-manager/pkg/apis/certmanager/.*', group: cert-manager.io}
  - {package: 'github.com/kubernetes-csi/external-snapshotter/.*/volumesnapshot/.*', group: snapshot.storage.k8s.io}
  - {package: 'github.com/openshift/(api|client-go)/(?<name>apps|config|console|image|project|route|security)/.*', group: '*.openshift.io'}
  - {package: 'istio.io/client-go/pkg/apis/(?<name>\w+)/.*', group: '*.istio.io'}
  - {package: 'knative.dev/(?<name>serving)/pkg/apis/serving/.*', group: '*.knative.dev'}
  - {package: 'k8s.io/autoscaler/vertical-pod-autoscaler/pkg/(apis|client)/.*', group: autoscaling.k8s.io}
  - {package: 'sigs.k8s.io/scheduler-plugins/(apis/scheduling|pkg/generated)/.*', group: scheduling.x-k8s.io}
  - {package: 'volcano.sh/apis/pkg/apis/(?<name>scheduling|batch)/.*', group: '*.volcano.sh'}
  - {package: 'github.com/kedacore/keda/(v\d/)?apis/keda/.*', group: keda.sh}
  - {package: 'github.com/argoproj/argo-\w+/(v\d/)?pkg/(apis|client)/.*', group: argoproj.io}
  - {package: 'github.com/k8snetworkplumbingwg/network-attachment-definition-client/.*', group: k8s.cni.cncf.io}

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
withAnyLock: {verbs: [create, patch], resource: events, optional: true}
