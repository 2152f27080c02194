{{- define "helm-rbac.fixed-time" }}$FIXED_TIME{{ end -}}
{{- define "helm-rbac.real-time" }}$REAL_TIME{{ end -}}

{{- /*
Stands in for a random function. It gets the function's name, a seed, `$`, `.` and the arguments.
Calls are counted in `.Release`, so that two differ here as they do in Helm.
*/ -}}
{{- define "helm-rbac.random" -}}
  {{- $function := first . -}}
  {{- $found := dict "scopes" (slice . 2 4) -}}
  {{- $_ := include "helm-rbac.find-root" $found -}}
  {{- $counts := default (dict) $found.release -}}
  {{- $counter := print "helmRbacRandom" (index . 1) -}}
  {{- $_ := set $counts $counter (add1 (index $counts $counter)) -}}
  {{- $length := ternary 12 (int (last .)) (eq $function "randInt") -}}
  {{- $hex := "" -}}
  {{- range until (int (add1 (div $length 64))) -}}
    {{- $hex = print $hex (list $SALT . $counter (index $counts $counter) | toString | sha256sum) -}}
  {{- end -}}
  {{- $digits := $hex | replace "a" "0" | replace "b" "1" | replace "c" "2" | replace "d" "3" | replace "e" "4" | replace "f" "5" -}}
  {{- if eq $function "uuidv4" -}}
    {{- regexReplaceAll "^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*" $hex "${1}-${2}-4${3}-8${4}-${5}" -}}
  {{- else if eq $function "randInt" -}}
    {{- add (index . 4) (mod (atoi (trunc $length $digits)) (sub (last .) (index . 4))) -}}
  {{- else if eq $function "randNumeric" -}}
    {{- trunc $length $digits -}}
  {{- else if eq $function "randBytes" -}}
    {{- trunc $length $hex | b64enc -}}
  {{- else -}}
    {{- $text := b64enc $hex | trunc $length -}}
    {{- ternary (regexReplaceAll "[0-9]" $text "q") $text (eq $function "randAlpha") -}}
  {{- end -}}
{{- end -}}

{{- /* Looks for the root context in `.scopes`, and one level below each. Sets `.release` and `.template` from it. */ -}}
{{- define "helm-rbac.find-root" -}}
  {{- range $scope := .scopes -}}
    {{- $candidates := list $scope -}}
    {{- if or (kindIs "map" $scope) (kindIs "slice" $scope) -}}
      {{- range $scope -}}{{- $candidates = append $candidates . -}}{{- end -}}
    {{- end -}}
    {{- range $candidates -}}
      {{- if kindIs "map" . -}}
        {{- if and (typeIs "map[string]interface {}" (index . "Release")) (kindIs "map" (index . "Template")) -}}
          {{- $_ := set $ "release" (index . "Release") -}}
          {{- $_ := set $ "template" (index . "Template" "Name") -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
