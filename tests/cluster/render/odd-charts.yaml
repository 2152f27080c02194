# Legal charts that notice any change to their text. Each is a map from path to content.

checksums:
  values.yaml: |
    annotations:
      in-values: '{{ include (print $.Template.BasePath "/config.yaml") . | sha256sum }} {{ include "rules" . | len }}'
  templates/config.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: config}
    data:
      role: |
        kind: Role
        {{- include "rules" . | nindent 4 }}
  templates/_helpers.tpl: |
    {{- define "rules" -}}
    rules:
      - {verbs: [get], apiGroups: [""], resources: [pods]}
      {{- template "more" }}
    {{- end }}
    {{- define "more" }}
      - apiGroups: [""]
        resources: [secrets]
        verbs: [get]
    {{- end }}
  templates/role.yaml: |
    {{- $rules := include "rules" . }}
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: role-{{ include (print $.Template.BasePath "/config.yaml") . | sha256sum | trunc 8 }}
      annotations:
        helper: {{ sha256sum $rules }}
        piped: {{ . | include "rules" | trim | b64enc }}
        without-context: {{ include (print $.Template.BasePath "/config.yaml") (list 1) | sha256sum }}
        {{- tpl (toYaml .Values.annotations) . | nindent 4 }}
    {{ template "rules" . -}}

text-tests:
  templates/_helpers.tpl: |
    {{- define "binding" }}
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: binding}
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: view
    {{- end }}
  templates/a.yaml: |
    {{ regexReplaceAll "(?m)^( *)kind: Role" (include "binding" .) "${1}kind: ClusterRole" }}
    ---
    {{- if contains "\nroleRef:\n" (include "binding" .) }}
    {{ include "binding" . | fromYaml | toJson }}
    {{- end }}

overridden-helpers:
  charts/sub/Chart.yaml: "{apiVersion: v2, name: sub, version: 0.1.0}"
  charts/sub/templates/_z.tpl: &account |
    {{- define "account" }}
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: first-{{ .Chart.Name }}}
    {{- end }}
  charts/sub/templates/a.yaml: '{{ include "account" . }}'
  templates/_z.tpl: *account
  templates/_b.tpl: |
    {{- define "account" }}
    {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "second-{{ .Chart.Name }}"}}
    {{- end }}
  templates/a.yaml: |
    {{ nindent 0 (include "account" .) }}
    ---
    {{- block "inline" . }}
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: block}
    {{- end }}

schemas:
  templates/_helpers.tpl: |
    {{- define "escape" -}}
    x
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: after-schema}}
    {{- end }}
  templates/crd.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: things.odd.example.com
    spec:
      group: odd.example.com
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions:
        - name: v1
          schema:
            openAPIV3Schema:
              type: object
              description: Takes {{`{{ templates }}`}}
          served: true
          storage: true
  templates/a.yaml: |
    # kind: CustomResourceDefinition
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: crd-{{ include (print $.Template.BasePath "/crd.yaml") . | sha256sum | trunc 8 }}
    data:
      openAPIV3Schema:
        {{ include "escape" . }}

schema-in-quotes:
  templates/a.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      annotations:
        a: "
          openAPIV3Schema:
            "
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: in-quotes # "

files:
  .helmignore: |
    {a,b}.yaml
    [!a].yaml
    ci/
    skipped.yaml
  ci/left-out-values.yaml: "a: 1"
  files/charts/data.tgz: not an archive
  files/values.schema.json: '{"$ref": "https://example.com"}'
  crds/empty.yaml: |
    # kind: CustomResourceDefinition
    #   openAPIV3Schema:
    #     type: object
  templates/skipped.yaml: "{{ fail `ignored` }}"
  templates/b.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: files}
    data:
      all: {{ (.Files.Glob "**").AsSecrets | quote }}

own-names:
  "templates/!helm-rbac.yaml": |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: {{ if lookup "v1" "Secret" "default" "absent" }}found{{ else }}reporter{{ end }}
  "templates/!!.yaml": |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: {{ (lookup "v1" "Secret" "default" "absent").kind | default "last" }}
      annotations: {mark: "&helm-rbac-line-0-1 "}

lists:
  templates/a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: list}
    items:
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: item}}
      - metadata: {name: kindless}

capabilities:
  values.yaml: |
    probe: '{{ .Capabilities.APIVersions.Has "extensions/v1beta1" }}'
  files/probe: '{{ has "batch/v1beta1" .Capabilities.APIVersions }}'
  templates/a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: capabilities}
    data:
      version: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }}
      in-values: {{ tpl .Values.probe . | quote }}
      in-file: {{ tpl (.Files.Get "files/probe") . | quote }}
      {{- $apis := (deepCopy .).Capabilities.APIVersions }}
      {{- range list "v1" "v1/Pod" "apps/v1/Scale" "policy/v1beta1" "apiregistration.k8s.io/v1" "autoscaling/v2beta2" }}
      {{ replace "/" "_" . }}: "{{ $apis.Has . }} {{ $.Capabilities.APIVersions.Has . }} {{ has . (index $ "Capabilities").APIVersions }}"
      {{- end }}

chance:
  templates/a.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: a-{{ randAlphaNum 12 | lower }}
      annotations:
        lengths: {{ list (len (randAlpha 80)) (len (randAscii 3)) (len (randBytes 10)) (len uuidv4) | join "-" }}
        differ: "{{ ne (randAlphaNum 8) (randAlphaNum 8) }}"
        year: "{{ if gt (now | unixEpoch | int) 0 }}{{ now.Year }}{{ end }}"
