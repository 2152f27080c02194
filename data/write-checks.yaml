# What the API server asks of whoever writes an object, beyond the verb itself. The checks on roles, bindings and
# admission policies depend on other objects, and are in src/needs.
#
#   group, kinds   the objects
#   fields         JSON pointers. The check is made if any of them is set, and not to one of `except`
#   on             `create`, `change` (an update that changes one of the fields), or `update` (any that changes the object)
#   needs          asked in the object's namespace
#   nameFrom       a pointer to the name that the request carries
#   purpose        continues "Helm needs it ..."

# openshift/library-go, pkg/route/hostassignment
- group: route.openshift.io
  kinds: [Route]
  fields: [/spec/host]
  on: [create]
  needs: {verb: create, resource: routes/custom-host}
  purpose: to choose a Route's host
- group: route.openshift.io
  kinds: [Route]
  fields: [/spec/host, /spec/subdomain]
  on: [change]
  needs: {verb: update, resource: routes/custom-host}
  purpose: to change a Route's host
- group: route.openshift.io
  kinds: [Route]
  fields: [/spec/tls/caCertificate, /spec/tls/certificate, /spec/tls/destinationCACertificate, /spec/tls/key,
    /spec/tls/externalCertificate/name]
  on: [create, change]
  needs: {verb: create, resource: routes/custom-host}
  purpose: to give a Route a certificate

# openshift/openshift-apiserver, pkg/build/apiserver/admission/strategyrestrictions. Everyone may use the other strategies.
- group: build.openshift.io
  kinds: [Build, BuildConfig]
  fields: [/spec/strategy/customStrategy]
  on: [create, update]
  needs: {verb: create, resource: builds/custom}
  nameFrom: /metadata/name
  purpose: for a build with the custom strategy
- group: build.openshift.io
  kinds: [Build, BuildConfig]
  fields: [/spec/strategy/dockerStrategy/imageOptimizationPolicy]
  except: [None]
  on: [create, update]
  needs: {verb: create, resource: builds/optimizeddocker}
  nameFrom: /metadata/name
  purpose: for a build that optimizes its image

# kubernetes/kubernetes, plugin/pkg/admission/certificates/ctbattest
- group: certificates.k8s.io
  kinds: [ClusterTrustBundle]
  fields: [/spec/signerName]
  on: [create, update]
  needs: {verb: attest, resource: signers}
  nameFrom: /spec/signerName
  purpose: to publish the trust bundle of a signer
