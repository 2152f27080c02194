# client-go, apimachinery, and the clientsets and informers that their generators write. README.md has the format.

types:
  - {package: 'k8s.io/client-go/(dynamic/dynamic|metadata/metadata)informer', name: '\w*SharedInformerFactory', returns: dynamic-informers}
  - {package: '.*', name: SharedInformerFactory, returns: informer-factory}
  - {package: '.*/typed/.*', name: '(?<accessor>\w+?)V\d+((alpha|beta)\d+)?(Interface|Client)|\w+Getter', returns: group-client}
  - {package: '.*/typed/.*', name: '(?<kind>\w+)Interface', returns: resource-client}
  - {package: 'k8s.io/client-go/kubernetes|.*/(clientset|versioned)', name: 'Interface|Clientset', returns: clientset}
  - {package: 'k8s.io/client-go/(dynamic|metadata)', name: 'Interface|DynamicClient', returns: dynamic-client}
  - {package: 'k8s.io/client-go/(dynamic|metadata)', name: '(Namespaceable)?ResourceInterface|Getter', returns: resource-client}
  - {package: k8s.io/client-go/scale, name: ScalesGetter, returns: scales}
  - {package: k8s.io/client-go/scale, name: ScaleInterface, returns: scale-client}
  - {package: k8s.io/client-go/rest, name: 'Interface|RESTClient', returns: rest}
  - {package: k8s.io/client-go/rest, name: Config, returns: config}
  - {package: k8s.io/client-go/tools/record, name: 'EventRecorder(Logger)?', returns: recorder}
  - {package: k8s.io/client-go/tools/events, name: 'EventRecorder(Logger)?', returns: events-recorder}
  - {package: k8s.io/client-go/tools/record, name: EventBroadcaster, returns: broadcaster}
  - {package: k8s.io/client-go/tools/events, name: 'EventBroadcaster(Adapter)?', returns: events-broadcaster}
  - {package: &unstructured k8s.io/apimachinery/pkg/apis/meta/v1/unstructured, name: 'Unstructured(List)?', returns: unstructured}
  - {package: &meta k8s.io/apimachinery/pkg/apis/meta/v1, name: 'PartialObjectMetadata(List)?', returns: object}

variables:
  - {package: &names 'k8s.io/(api/core|apimachinery/pkg/apis/meta)/v1', name: NamespaceAll, text: ""}
  - {package: *names, name: NamespaceSystem, text: kube-system}
  - {package: '.*', name: '(?<kind>\w+?)(GVR|GVK|GroupVersion(Kind|Resource))', returns: object}
  - {package: '.*', name: '(Scheme)?GroupVersion|GroupName', returns: object}

literals:
  - {package: &schema k8s.io/apimachinery/pkg/runtime/schema, name: 'Group\w+', take: {group: [Group, 0], kind: Kind, plural: Resource}, returns: object}
  - {package: *meta, name: 'Group\w+', take: {group: Group, kind: Kind, plural: Resource}, returns: object}
  - {package: *meta, name: TypeMeta, take: {apiVersion: APIVersion, kind: Kind}, returns: object}
  - {package: *meta, name: 'PartialObjectMetadata(List)?', take: {object: TypeMeta}, returns: object}
  - {package: *unstructured, name: 'Unstructured(List)?', take: {object: Object}, returns: unstructured}
  - {package: &lock k8s.io/client-go/tools/leaderelection/resourcelock, name: LeaseLock, lock: {default: leases}}
  - {package: *lock, name: ConfigMapLock, lock: {default: configmaps}}
  - {package: *lock, name: EndpointsLock, lock: {default: endpoints}}
  - {package: k8s.io/api/rbac/v1, name: PolicyRule, rule: {groups: APIGroups, resources: Resources, verbs: Verbs}}

functions:
  - {package: 'k8s.io/client-go/(dynamic|metadata)', name: 'NewForConfig\w*|New', returns: dynamic-client}
  - {package: 'k8s.io/client-go/(dynamic/dynamic|metadata/metadata)informer', name: 'New\w*Factory\w*', returns: dynamic-informers}
  - {package: 'k8s.io/client-go/(dynamic/dynamic|metadata/metadata)informer', name: 'NewFiltered\w+Informer', take: {object: 1}, verbs: [list, watch], idiom: informer}
  - {package: k8s.io/client-go/scale, name: 'New(ForConfig)?', returns: scales}
  - {package: '.*/typed/.*', name: 'New(ForConfig\w*)?', returns: group-client}
  - {package: 'k8s.io/client-go/kubernetes|.*/(clientset|versioned)', name: 'New(ForConfig\w*)?', returns: clientset}
  - {package: 'k8s.io/client-go/(rest|tools/clientcmd)', name: 'InClusterConfig|BuildConfigFromFlags|CopyConfig', returns: config}
  - {package: k8s.io/client-go/rest, name: '(Unversioned)?RESTClientFor\w*', returns: rest}
  - {package: '.*', name: 'New(Filtered)?SharedInformerFactory\w*', returns: informer-factory}
  - {package: '.*/informers/.*', name: 'New(Filtered)?(?<kind>\w+)Informer', verbs: [list, watch], idiom: informer}
  - {package: '.*/injection/.*informers/.*/v\d\w*/(?<kind>\w+)(/filtered)?', name: Get, verbs: [list, watch], idiom: informer}
  - {package: '.*/injection/(kube/)?client', name: Get, returns: clientset}
  - {package: k8s.io/client-go/tools/cache, name: 'New(Filtered)?ListWatchFromClient', take: {object: 0, plural: 1, namespace: 2}, verbs: [list, watch], idiom: informer}
  - {package: k8s.io/client-go/tools/record, name: 'NewBroadcaster\w*', returns: broadcaster}
  - {package: k8s.io/client-go/tools/events, name: 'New(Event)?Broadcaster\w*', returns: events-broadcaster}
  - {package: *lock, name: 'New(FromKubeconfig|WithLabels)?', lock: {default: leases, from: 0}}
  - {package: *schema, name: FromAPIVersionAndKind, take: {apiVersion: 0, kind: 1}, returns: object}
  - {package: *meta, name: NewControllerRef, take: {object: 0}, subresource: finalizers, verbs: [update], idiom: ownerReference}
  - {package: *schema, name: ParseGroupVersion, take: {apiVersion: 0}, returns: object}
  - {package: 'k8s.io/apimachinery/pkg/api/meta', name: 'UnsafeGuessKindToResource|Accessor', passes: 0}
  - {package: '.*/applyconfigurations?/.*', name: '(?<kind>[A-Z]\w*)', returns: object}
  - {package: '.*/apis?/.*', name: Resource, take: {plural: 0}, returns: object}
  - {package: 'k8s.io/utils/(ptr|pointer)', name: 'To|Bool|String', passes: 0}

methods:
  # Naming a kind or a resource.
  - {on: [object], name: WithKind, take: {kind: 0}, returns: object}
  - {on: [object], name: WithResource, take: {plural: 0}, returns: object}
  - {on: [object, unstructured], name: 'With\w+|Group\w+|GetObjectKind|String|Identifier', returns: same}
  - {on: [object, unstructured], name: SetGroupVersionKind, take: {object: 0}, returns: same, updates: true}
  - {on: [unstructured], name: SetKind, take: {kind: 0}, returns: same, updates: true}
  - {on: [unstructured], name: SetAPIVersion, take: {apiVersion: 0}, returns: same, updates: true}
  - {on: [unknown], name: RESTMapping, take: {object: 0}, returns: object}

  # A typed clientset: clientset.AppsV1().Deployments(namespace).Get(...)
  - {on: [clientset, unknown], name: '(?<accessor>[A-Z]\w*?)V\d+((alpha|beta)\d+)?', arguments: [0, 0], returns: group-client}
  - {on: [clientset], name: 'Discovery|RESTClient'}
  - {on: [clientset], name: '(?<accessor>[A-Z][a-z]+)', arguments: [0, 0], returns: group-client}
  - {on: [group-client], name: RESTClient, returns: rest}
  - {on: [group-client], name: '(?<kind>Node|Pod)Metricses', returns: resource-client}
  - {on: [group-client], name: '(?<plural>[A-Z]\w*)', arguments: [0, 1], take: {namespace: 0}, returns: resource-client}
  - {on: [dynamic-client], name: Resource, take: {object: 0}, returns: resource-client}
  - {on: [resource-client], name: Namespace, take: {namespace: 0}, returns: same}
  - {on: [resource-client], name: Get, verbs: [get]}
  - {on: [resource-client], name: 'List|Search', verbs: [list]}
  - {on: [resource-client], name: Watch, verbs: [watch]}
  - {on: [resource-client], name: 'Create(WithEventNamespace\w*)?', verbs: [create]}
  - {on: [resource-client], name: Update, take: {subresource: 3}, verbs: [update]}
  - {on: [resource-client], name: Patch, take: {subresource: 5}, verbs: [patch]}
  - {on: [resource-client], name: Apply, verbs: [patch], mayNeed: create}
  - {on: [resource-client], name: Delete, verbs: [delete]}
  - {on: [resource-client], name: DeleteCollection, verbs: [deletecollection]}
  - {on: [resource-client], name: 'Get(?<subresource>Scale|Log)s?', verbs: [get]}
  - {on: [resource-client], name: 'Update(?<subresource>Status|Scale|Approval|EphemeralContainers|Resize)', verbs: [update]}
  - {on: [resource-client], name: '(Apply|Patch)(?<subresource>Status|Scale)', verbs: [patch]}
  - {on: [resource-client], name: CreateToken, subresource: token, verbs: [create]}
  - {on: [resource-client], name: Bind, subresource: binding, verbs: [create]}
  - {on: [resource-client], name: Finalize, subresource: finalize, verbs: [update]}
  - {on: [resource-client], name: ProxyGet, subresource: proxy, verbs: [get]}
  - {on: [resource-client], name: 'Evict(V1(beta1)?)?', requests: [{verbs: [create], resource: pods/eviction}]}

  - {on: [scales], name: Scales, returns: scale-client}
  - {on: [scale-client], name: Get, take: {object: 1}, subresource: scale, verbs: [get]}
  - {on: [scale-client], name: Update, take: {object: 1}, subresource: scale, verbs: [update]}
  - {on: [scale-client], name: Patch, take: {object: 1}, subresource: scale, verbs: [patch]}

  # Informers: factory.Apps().V1().Deployments(). A lister adds nothing.
  - {on: [informer-factory, dynamic-informers], name: ForResource, take: {object: 0}, verbs: [list, watch], idiom: informer}
  - {on: [informer-factory], name: InformerFor, take: {object: 0}, verbs: [list, watch], idiom: informer}
  - {on: [informer-factory], name: 'Start|Shutdown|WaitForCacheSync'}
  - {on: [informer-factory], name: '(?<accessor>[A-Z]\w*)', arguments: [0, 0], returns: informer-group}
  - {on: [informer-group], name: 'V\d+((alpha|beta)\d+)?', returns: informer-version}
  - {on: [informer-version], name: '(?<plural>[A-Z]\w*)', verbs: [list, watch], idiom: informer}

  # A raw request. The role holds the verb until the request is sent.
  - {on: [rest], name: Get, returns: rest-list}
  - {on: [rest], name: Post, returns: rest-create}
  - {on: [rest], name: Put, returns: rest-update}
  - {on: [rest], name: Patch, returns: rest-patch}
  - {on: [rest], name: Delete, returns: rest-delete}
  - {on: [rest-list], name: Name, returns: rest-get}
  - {on: [rest-list, rest-get], name: Watch, verbs: [watch]}
  - {on: [rest-get], name: &send 'Do|DoRaw|Stream|URL', verbs: [get]}
  - {on: [rest-list], name: *send, verbs: [list]}
  - {on: [rest-create], name: *send, verbs: [create]}
  - {on: [rest-update], name: *send, verbs: [update]}
  - {on: [rest-patch], name: *send, verbs: [patch]}
  - {on: [rest-delete], name: *send, verbs: [delete]}
  - {on: &request [rest-get, rest-list, rest-create, rest-update, rest-patch, rest-delete], name: Resource, take: {plural: 0}, returns: same}
  - {on: *request, name: SubResource, take: {subresource: 0}, returns: same}
  - {on: *request, name: '\w+', returns: same}

  # Events. A repeated event is patched.
  - {on: [broadcaster], name: NewRecorder, returns: recorder}
  - {on: [events-broadcaster], name: NewRecorder, returns: events-recorder}
  - {on: [recorder, events-recorder], name: WithLogger, returns: same}
  - {on: [recorder], name: '(Annotated)?Eventf?', requests: [{verbs: [create, patch], resource: events}], idiom: event}
  - {on: [events-recorder], name: '(Annotated)?Eventf', requests: [{verbs: [create, patch], group: events.k8s.io, resource: events}], idiom: event}
