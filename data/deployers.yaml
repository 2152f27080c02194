# Objects that only point at a chart or a folder, which a controller then deploys. `render` says how to get the objects.

- group: helm.toolkit.fluxcd.io
  kinds: [HelmRelease]
  render: save its `spec.values` as a file, and run `helm-rbac audit CHART -f FILE --release NAME -n NAMESPACE`
- group: kustomize.toolkit.fluxcd.io
  kinds: [Kustomization]
  render: run `flux build kustomization NAME --path FOLDER | helm-rbac audit -`
- group: argoproj.io
  kinds: [Application, ApplicationSet]
  render: run `argocd app manifests NAME | helm-rbac audit -`, or audit its chart with its values
- group: kustomize.config.k8s.io
  kinds: [Kustomization, Component]
  render: run `kustomize build --enable-helm FOLDER | helm-rbac audit -`
- group: helm.cattle.io
  kinds: [HelmChart, HelmChartConfig]
  render: save its `spec.valuesContent` as a file, and run `helm-rbac audit CHART -f FILE`
- group: fleet.cattle.io
  kinds: [GitRepo, HelmOp]
  render: audit the charts and manifests that it names, with their values
- group: helm.crossplane.io
  kinds: [Release]
  render: save its `spec.forProvider.values` as a file, and run `helm-rbac audit CHART -f FILE`
