# What discovery lists on a cluster with default settings. `since` and `until` are the first and last minor version.
# The kinds of subresources count, as they do for Helm. The table starts at 1.16.

- apiVersion: v1
  kinds: [Binding, ComponentStatus, ConfigMap, Endpoints, Event, Eviction, LimitRange, Namespace, Node, NodeProxyOptions,
    PersistentVolume, PersistentVolumeClaim, Pod, PodAttachOptions, PodExecOptions, PodPortForwardOptions,
    PodProxyOptions, PodTemplate, ReplicationController, ResourceQuota, Scale, Secret, Service, ServiceAccount,
    ServiceProxyOptions, TokenRequest]
- {apiVersion: admissionregistration.k8s.io/v1, kinds: &webhooks [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]}
- {apiVersion: admissionregistration.k8s.io/v1, kinds: [ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding], since: 30}
- {apiVersion: admissionregistration.k8s.io/v1, kinds: [MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding], since: 36}
- {apiVersion: admissionregistration.k8s.io/v1beta1, kinds: *webhooks, until: 21}
- {apiVersion: apiextensions.k8s.io/v1, kinds: [CustomResourceDefinition]}
- {apiVersion: apiextensions.k8s.io/v1beta1, kinds: [CustomResourceDefinition], until: 21}
- {apiVersion: apiregistration.k8s.io/v1, kinds: [APIService]}
- {apiVersion: apiregistration.k8s.io/v1beta1, kinds: [APIService], until: 21}
- {apiVersion: apps/v1, kinds: [ControllerRevision, DaemonSet, Deployment, ReplicaSet, Scale, StatefulSet]}
- {apiVersion: authentication.k8s.io/v1, kinds: [TokenReview]}
- {apiVersion: authentication.k8s.io/v1, kinds: [SelfSubjectReview], since: 28}
- {apiVersion: authentication.k8s.io/v1beta1, kinds: [TokenReview], until: 21}
- apiVersion: authorization.k8s.io/v1
  kinds: &reviews [LocalSubjectAccessReview, SelfSubjectAccessReview, SelfSubjectRulesReview, SubjectAccessReview]
- {apiVersion: authorization.k8s.io/v1beta1, kinds: *reviews, until: 21}
- {apiVersion: autoscaling/v1, kinds: [HorizontalPodAutoscaler]}
- {apiVersion: autoscaling/v2, kinds: [HorizontalPodAutoscaler], since: 23}
- {apiVersion: autoscaling/v2beta1, kinds: [HorizontalPodAutoscaler], until: 24}
- {apiVersion: autoscaling/v2beta2, kinds: [HorizontalPodAutoscaler], until: 25}
- {apiVersion: batch/v1, kinds: [Job]}
- {apiVersion: batch/v1, kinds: [CronJob], since: 21}
- {apiVersion: batch/v1beta1, kinds: [CronJob], until: 24}
- {apiVersion: certificates.k8s.io/v1, kinds: [CertificateSigningRequest], since: 19}
- {apiVersion: certificates.k8s.io/v1beta1, kinds: [CertificateSigningRequest], until: 21}
- {apiVersion: coordination.k8s.io/v1, kinds: [Lease]}
- {apiVersion: coordination.k8s.io/v1beta1, kinds: [Lease], until: 21}
- {apiVersion: discovery.k8s.io/v1, kinds: [EndpointSlice], since: 21}
- {apiVersion: discovery.k8s.io/v1beta1, kinds: [EndpointSlice], since: 17, until: 24}
- {apiVersion: events.k8s.io/v1, kinds: [Event], since: 19}
- {apiVersion: events.k8s.io/v1beta1, kinds: [Event], until: 24}
- {apiVersion: extensions/v1beta1, kinds: [Ingress], until: 21}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kinds: &flows [FlowSchema, PriorityLevelConfiguration], since: 29}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta1, kinds: *flows, since: 20, until: 25}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta2, kinds: *flows, since: 23, until: 28}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kinds: *flows, since: 26, until: 31}
- {apiVersion: networking.k8s.io/v1, kinds: [NetworkPolicy]}
- {apiVersion: networking.k8s.io/v1, kinds: [Ingress, IngressClass], since: 19}
- {apiVersion: networking.k8s.io/v1, kinds: [IPAddress, ServiceCIDR], since: 33}
- {apiVersion: networking.k8s.io/v1beta1, kinds: [Ingress], until: 21}
- {apiVersion: networking.k8s.io/v1beta1, kinds: [IngressClass], since: 18, until: 21}
- {apiVersion: node.k8s.io/v1, kinds: [RuntimeClass], since: 20}
- {apiVersion: node.k8s.io/v1beta1, kinds: [RuntimeClass], until: 24}
- {apiVersion: policy/v1, kinds: [PodDisruptionBudget], since: 21}
- {apiVersion: policy/v1beta1, kinds: [PodDisruptionBudget, PodSecurityPolicy], until: 24}
- {apiVersion: rbac.authorization.k8s.io/v1, kinds: &rbac [ClusterRole, ClusterRoleBinding, Role, RoleBinding]}
- {apiVersion: rbac.authorization.k8s.io/v1beta1, kinds: *rbac, until: 21}
- {apiVersion: resource.k8s.io/v1, kinds: [DeviceClass, ResourceClaim, ResourceClaimTemplate, ResourceSlice], since: 34}
- {apiVersion: scheduling.k8s.io/v1, kinds: [PriorityClass]}
- {apiVersion: scheduling.k8s.io/v1beta1, kinds: [PriorityClass], until: 21}
- {apiVersion: storage.k8s.io/v1, kinds: [StorageClass, VolumeAttachment]}
- {apiVersion: storage.k8s.io/v1, kinds: [CSINode], since: 17}
- {apiVersion: storage.k8s.io/v1, kinds: [CSIDriver], since: 18}
- {apiVersion: storage.k8s.io/v1, kinds: [CSIStorageCapacity], since: 24}
- {apiVersion: storage.k8s.io/v1, kinds: [VolumeAttributesClass], since: 34}
- {apiVersion: storage.k8s.io/v1beta1, kinds: [CSIDriver, CSINode, StorageClass, VolumeAttachment], until: 21}
- {apiVersion: storage.k8s.io/v1beta1, kinds: [CSIStorageCapacity], since: 21, until: 26}
