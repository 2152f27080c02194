{{- /*
Stands in for `lookup`. It gets the call site's number, `$`, `.` and the four arguments.
Calls are kept in `.Release`, the one map that every template shares. A call that cannot reach that map,
or that strict mode has not seen, ends the render with its arguments, and the next render knows it.
*/ -}}
{{- define "helm-rbac.lookup" -}}
  {{- $plan := include "helm-rbac.plan" . | fromJson -}}
  {{- $kind := index . 4 -}}{{- $namespace := index . 5 -}}{{- $name := index . 6 -}}
  {{- $_ := lookup (index . 3) $kind $namespace $name -}}
  {{- $call := list (first .) (index . 3) $kind $namespace $name | toJson | b64enc -}}
  {{- $found := dict "scopes" (slice . 1 3) -}}
  {{- $_ := include "helm-rbac.find-root" $found -}}
  {{- $release := $found.release -}}
  {{- $present := $plan.presentWithoutContext -}}
  {{- $unseen := true -}}
  {{- if $plan.alwaysPresent -}}
    {{- $present = true -}}{{- $unseen = false -}}
  {{- else if $release -}}
    {{- $present = hasKey $release "helmRbacPresent" -}}
    {{- $_ := set $release "helmRbacCalls" (default (dict) $release.helmRbacCalls) -}}
    {{- $_ := set $release "helmRbacCallers" (set (default (dict) $release.helmRbacCallers) $found.template true) -}}
    {{- $unseen = and $present $plan.strict (not (hasKey $release.helmRbacCalls $call)) -}}
    {{- $_ := set $release.helmRbacCalls $call true -}}
  {{- end -}}
  {{- if and $unseen (not (has $call $plan.known)) -}}
    {{- fail (printf "helm-rbac-call:%s:" $call) -}}
  {{- end -}}
  {{- if $present -}}
    {{- $data := dict -}}
    {{- range $plan.dataKeys -}}
      {{- $_ := set $data . (ternary (b64enc $plan.unknown) $plan.unknown (eq $kind "Secret")) -}}
    {{- end -}}
    {{- $metadata := dict "name" (default $plan.unknown $name) "namespace" (default $plan.unknown $namespace) "uid" $plan.unknown "labels" (dict) "annotations" (dict) -}}
    {{- $object := dict "apiVersion" (index . 3) "kind" $kind "metadata" $metadata "data" $data "spec" (dict) "status" (dict) -}}
    {{- ternary (dict "items" (list $object)) $object (empty $name) | toJson -}}
  {{- else -}}
    {}
  {{- end -}}
{{- end -}}
