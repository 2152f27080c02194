# Flags, commands, and libraries that make requests of their own. README.md has the format.

variables:
  - {package: os, name: Args, setting: {source: argument}}

literals:
  - {package: github.com/spf13/cobra, name: Command, command: {name: Use, aliases: Aliases, runs: '(Pre|Post)?RunE?'}}
  - {package: 'github.com/urfave/cli(/v\d)?', name: 'App|Command', command: {name: Name, aliases: Aliases, runs: Action}, children: [Commands, Subcommands]}

functions:
  - {package: os, name: 'Getenv|LookupEnv', setting: {source: variable, name: 0}}
  - {package: strconv, name: ParseBool, passes: 0}
  - {package: strings, name: 'ToLower|TrimSpace', passes: 0}
  - {package: 'slices|maps', name: 'Clone|Values|Keys|Collect|Sorted', passes: 0}
  - {package: &flags 'flag|github.com/spf13/pflag', name: 'Args?', setting: {source: argument}}
  - {package: *flags, name: &value 'Bool|String', arguments: [3, 3], setting: {source: flag, name: 0, default: 1}}
  - {package: *flags, name: &short '(Bool|String)P', arguments: [4, 4], setting: {source: flag, name: 0, default: 2}}
  - {package: *flags, name: &into '(Bool|String)Var', arguments: [4, 4], setting: {source: flag, into: 0, name: 1, default: 2}}
  - {package: *flags, name: &intoShort '(Bool|String)VarP', arguments: [5, 5], setting: {source: flag, into: 0, name: 1, default: 3}}

  - package: 'k8s.io/apiserver/pkg/server/options'
    name: 'New(DelegatingAuthenticationOptions|DelegatingAuthorizationOptions|RecommendedOptions)'
    idiom: delegatedAuth
    requests:
      - {verbs: [create], group: authentication.k8s.io, resource: tokenreviews}
      - {verbs: [create], group: authorization.k8s.io, resource: subjectaccessreviews}
  - package: github.com/open-policy-agent/cert-controller/pkg/rotator
    name: AddRotator
    idiom: library
    requests: [{verbs: [list, watch, update], resource: secrets}]
    makesOtherRequests: true
  - package: 'github.com/operator-framework/operator-(lib|sdk/pkg)/leader'
    name: Become
    idiom: leaderElection
    requests: [{verbs: [get, create], resource: configmaps}, {verbs: [get], resource: pods}]
  - package: k8s.io/kubectl/pkg/drain
    name: RunCordonOrUncordon
    idiom: library
    requests: [{verbs: [patch], resource: nodes}]
  - package: k8s.io/kubectl/pkg/drain
    name: RunNodeDrain
    idiom: library
    requests: [{verbs: [get, list], resource: pods}, {verbs: [create], resource: pods/eviction}]
    makesOtherRequests: true
  - package: github.com/kubernetes-csi/csi-lib-utils/leaderelection
    name: 'NewLeaderElection(WithLeases)?'
    lock: {default: leases}
  - package: 'sigs.k8s.io/cluster-api/util/patch|github.com/fluxcd/pkg/runtime/patch'
    name: 'NewHelper|NewSerialPatcher'
    take: {object: 0}
    verbs: [patch]
    idiom: library
    makesOtherRequests: true
  - {package: os/exec, name: 'Command(Context)?', makesOtherRequests: true}
  - {package: 'helm.sh/helm/v\d/pkg/(action|kube)|k8s.io/cli-runtime/pkg/resource', name: 'New\w*', makesOtherRequests: true}

methods:
  - {on: [command], name: AddCommand, children: all}
  - {on: [unknown], name: *value, arguments: [3, 3], setting: {source: flag, name: 0, default: 1}}
  - {on: [unknown], name: *short, arguments: [4, 4], setting: {source: flag, name: 0, default: 2}}
  - {on: [unknown], name: *into, arguments: [4, 4], setting: {source: flag, into: 0, name: 1, default: 2}}
  - {on: [unknown], name: *intoShort, arguments: [5, 5], setting: {source: flag, into: 0, name: 1, default: 3}}
  - {on: [unknown], name: 'Get(Bool|String)', arguments: [1, 1], setting: {source: flag, name: 0}}
