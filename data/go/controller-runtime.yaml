# sigs.k8s.io/controller-runtime. README.md has the format.

types:
  - {package: &client sigs.k8s.io/controller-runtime/pkg/client, name: 'Client|Reader|Writer|WithWatch|StatusClient', returns: client}
  - {package: *client, name: StatusWriter, subresource: status, returns: subresource-client}
  - {package: &manager 'sigs.k8s.io/controller-runtime(/pkg/(manager|cluster))?', name: 'Manager|Cluster', returns: manager}
  - {package: &cache sigs.k8s.io/controller-runtime/pkg/cache, name: 'Cache|Informers', returns: cache}
  - {package: *client, name: FieldIndexer, returns: cache}
  - {package: &builder 'sigs.k8s.io/controller-runtime(/pkg/builder)?', name: '(Typed)?Builder', returns: builder}
  - {package: sigs.k8s.io/controller-runtime/pkg/recorder, name: EventRecorder, returns: events-recorder}

variables:
  - {package: *client, name: Apply, returns: apply-patch}
  - package: sigs.k8s.io/controller-runtime/pkg/metrics/filters
    name: WithAuthenticationAndAuthorization
    idiom: delegatedAuth
    unless: {flag: 'metrics-(bind-)?addr(ess)?', is: "0"}
    requests:
      - {verbs: [create], group: authentication.k8s.io, resource: tokenreviews}
      - {verbs: [create], group: authorization.k8s.io, resource: subjectaccessreviews}

literals:
  # The default lock changed in 0.7 and in 0.12.
  - {package: *manager, name: Options, before: [sigs.k8s.io/controller-runtime, 0.7.0], when: LeaderElection, lock: {default: configmaps}, replacesClient: NewClient, confines: [Namespace, NewCache, Cache]}
  - {package: *manager, name: Options, before: [sigs.k8s.io/controller-runtime, 0.12.0], when: LeaderElection, lock: {default: configmapsleases, from: LeaderElectionResourceLock}, uncached: ClientDisableCacheFor, replacesClient: NewClient, confines: [Namespace, NewCache, Cache]}
  - {package: *manager, name: Options, when: LeaderElection, lock: {default: leases, from: LeaderElectionResourceLock}, uncached: ClientDisableCacheFor, replacesClient: NewClient, confines: [Namespace, NewCache, Cache]}
  - {package: *cache, name: Options, confines: all}
  - {package: *client, name: CacheOptions, uncached: DisableFor, passes: Reader}
  - {package: *client, name: Options, passes: Cache}
  - {package: &source sigs.k8s.io/controller-runtime/pkg/source, name: Kind, take: {object: [Type, 0]}, verbs: [list, watch], idiom: watch, returns: source}
  - {package: *source, name: 'Channel|Informer', returns: source}

functions:
  # A kubeconfig from a Secret is for another cluster, or another identity.
  - {package: k8s.io/client-go/tools/clientcmd, name: 'RESTConfigFromKubeConfig|NewClientConfigFromBytes', returns: remote}
  - {package: '.*', name: 'New(ForConfig\w*|WithWatch)?', given: {operand: 0, role: remote}, returns: remote}
  - {package: *manager, name: 'New(Manager)?', returns: manager}
  - {package: 'sigs.k8s.io/controller-runtime(/pkg/client/config)?', name: 'GetConfig\w*', returns: config}
  - {package: *client, name: 'New(WithWatch)?', given: {operand: 1, role: cache}, returns: client}
  - {package: *client, name: 'New(WithWatch)?', returns: direct-client}
  - {package: *client, name: NewDelegatingClient, returns: client}
  - {package: *client, name: 'NewNamespacedClient|NewDryRunClient|WithField(Owner|Validation)|ApplyConfigurationFromUnstructured', passes: 0}
  - {package: *cache, name: New, confines: all, returns: cache}
  - {package: *builder, name: '(New|Typed)?ControllerManagedBy', returns: builder}
  - {package: *builder, name: '(New)?WebhookManagedBy', webhook: 1, returns: webhook-builder}
  - {package: 'sigs.k8s.io/controller-runtime/pkg/webhook/admission', name: '(Validating|Defaulting)WebhookFor', webhook: [1, 0]}
  - {package: *source, name: '(Typed)?Kind', take: {object: 1}, verbs: [list, watch], idiom: watch, returns: source}
  - {package: *source, name: NewKindWithCache, take: {object: 0}, verbs: [list, watch], idiom: watch, returns: source}
  - {package: sigs.k8s.io/controller-runtime/pkg/client/apiutil, name: GVKForObject, take: {object: 0}, returns: object}
  - {package: &util 'sigs.k8s.io/controller-runtime(/pkg/controller/controllerutil)?', name: CreateOrUpdate, client: 1, take: {object: 2}, reads: get, verbs: [create, update]}
  - {package: *util, name: CreateOrPatch, client: 1, take: {object: 2}, reads: get, verbs: [create, patch]}
  - {package: *util, name: SetControllerReference, take: {object: 0}, subresource: finalizers, verbs: [update], idiom: ownerReference}

methods:
  - {on: [remote], name: '\w+', returns: same}
  - {on: [unknown], name: 'AndFrom(OrDie)?', confines: all}
  - {on: [manager], name: GetClient, returns: cached-client}
  - {on: [manager], name: GetAPIReader, returns: direct-client}
  - {on: [manager], name: 'GetCache|GetFieldIndexer', returns: cache}
  - {on: [manager], name: GetConfig, returns: config}
  - {on: [manager, unknown], name: GetEventRecorderFor, returns: recorder}
  - {on: [manager], name: GetEventRecorder, returns: events-recorder}

  - {on: &readers [cached-client, direct-client, client, cache], name: Get, take: {object: 2}, reads: get}
  - {on: *readers, name: List, take: {list: 1}, reads: list}
  - {on: &clients [cached-client, direct-client, client], name: Watch, take: {list: 1}, verbs: [watch]}
  - {on: *clients, name: Create, take: {object: 1}, verbs: [create]}
  - {on: *clients, name: Update, take: {object: 1}, verbs: [update]}
  # A server-side apply creates an object that is not there.
  - {on: *clients, name: Apply, take: {object: 1}, verbs: [patch], mayNeed: create}
  - {on: *clients, name: Patch, given: {operand: 2, role: apply-patch}, take: {object: 1}, verbs: [patch], mayNeed: create}
  - {on: *clients, name: Patch, take: {object: 1}, verbs: [patch]}
  - {on: *clients, name: Delete, take: {object: 1}, verbs: [delete]}
  - {on: *clients, name: DeleteAllOf, take: {object: 1}, verbs: [deletecollection]}
  - {on: *clients, name: Status, subresource: status, returns: subresource-client}
  - {on: *clients, name: SubResource, take: {subresource: 0}, returns: subresource-client}
  - {on: [subresource-client], name: Get, take: {object: 1}, verbs: [get]}
  - {on: [subresource-client], name: Create, take: {object: 1}, verbs: [create]}
  - {on: [subresource-client], name: Update, take: {object: 1}, verbs: [update]}
  - {on: [subresource-client], name: 'Patch|Apply', take: {object: 1}, verbs: [patch]}

  # A client that we lost track of, such as one that a framework holds. The object in its place gives it away.
  - {on: [unknown], name: Get, arguments: [3, 4], take: {object: 2}, reads: get, ifResolved: true}
  - {on: [unknown], name: List, arguments: [2, 6], take: {list: 1}, reads: list, ifResolved: true}
  - {on: [unknown], name: Create, arguments: [2, 2], take: {object: 1}, verbs: [create], ifResolved: true}
  - {on: [unknown], name: Update, arguments: [2, 2], take: {object: 1}, verbs: [update], ifResolved: true}
  - {on: [unknown], name: Patch, arguments: [3, 5], take: {object: 1}, verbs: [patch], ifResolved: true}
  - {on: [unknown], name: Delete, arguments: [2, 3], take: {object: 1}, verbs: [delete], ifResolved: true}
  - {on: [unknown], name: Status, arguments: [0, 0], subresource: status, returns: maybe-status}
  - {on: [maybe-status], name: Update, take: {object: 1}, verbs: [update], ifResolved: true}
  - {on: [maybe-status], name: Patch, take: {object: 1}, verbs: [patch], ifResolved: true}

  - {on: [cache], name: 'IndexField|GetInformer(ForKind)?', take: {object: 1}, verbs: [list, watch], idiom: watch}
  - {on: [builder], name: 'For|Owns|Watches(Metadata)?', take: {object: 0}, verbs: [list, watch], idiom: watch, returns: fresh}
  - {on: [builder], name: 'With\w+|Named|WatchesRawSource', returns: same}
  - {on: [webhook-builder], name: For, webhook: 0, returns: same}
  - {on: [webhook-builder], name: 'With\w+|RecoverPanic', returns: same}
