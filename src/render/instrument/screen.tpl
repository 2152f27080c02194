{{- /* Merges the second map into the first, as Helm merges values. */ -}}
{{- define "helm-rbac.merge" -}}
  {{- $into := first . -}}
  {{- range $key, $value := last . -}}
    {{- if and (kindIs "map" $value) (kindIs "map" (index $into $key)) -}}
      {{- $_ := include "helm-rbac.merge" (list (index $into $key) $value) -}}
    {{- else -}}
      {{- $_ := set $into $key $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* Takes a context, its path and the paths that we know. Fails for a subchart whose templates the screen would skip. */ -}}
{{- define "helm-rbac.known" -}}
  {{- if not (has (index . 1) (last .)) }}{{ fail "Helm has a subchart by another name" }}{{ end -}}
  {{- range $name, $inner := (first .).Subcharts -}}
    {{- include "helm-rbac.known" (list $inner (print (index $ 1) "charts/" $name "/") (last $)) -}}
  {{- end -}}
{{- end -}}

{{- /* Fills `.new` as the context `.old` is filled, but with `.values` and `.release`. Lists it in `.all` by its path. */ -}}
{{- define "helm-rbac.context" -}}
  {{- $subcharts := dict -}}
  {{- range $name, $old := .old.Subcharts -}}
    {{- $values := $.values.Table $name -}}
    {{- $_ := include "helm-rbac.merge" (list $values (deepCopy $.globals)) -}}
    {{- $_ := set $subcharts $name (dict) -}}
    {{- $inner := dict "old" $old "new" (index $subcharts $name) "values" $values "path" (print $.path "charts/" $name "/") -}}
    {{- range list "release" "globals" "all" }}{{ $_ := set $inner . (index $ .) }}{{ end -}}
    {{- $_ := include "helm-rbac.context" $inner -}}
  {{- end -}}
  {{- range list "Chart" "Files" "Capabilities" }}{{ $_ := set $.new . (index $.old .) }}{{ end -}}
  {{- $_ := set (set (set .new "Values" .values) "Release" .release) "Subcharts" $subcharts -}}
  {{- $_ := set .all .path .new -}}
{{- end -}}

{{- /* Renders each template with `.sets` on top of the values. Notes in `.texts` which variants gave which text. */ -}}
{{- define "helm-rbac.variant" -}}
  {{- $values := deepCopy .root.Values -}}
  {{- $_ := include "helm-rbac.merge" (list $values .sets) -}}
  {{- $contexts := dict -}}
  {{- $top := dict "old" .root "new" (dict) "values" $values "release" (deepCopy .root.Release) "globals" (pick .sets "global") -}}
  {{- $_ := include "helm-rbac.context" (set (set $top "all" $contexts) "path" (print .root.Chart.Name "/")) -}}
  {{- range .templates -}}
    {{- $name := .name -}}{{- $folder := print .chart "templates" -}}
    {{- with index $contexts .chart -}}
      {{- $text := include $name (set . "Template" (dict "Name" $name "BasePath" $folder)) -}}
      {{- if and (trim $text) (not (hasSuffix "NOTES.txt" $name)) -}}
        {{- $_ := set $.texts $name (default (dict) (index $.texts $name)) -}}
        {{- $_ := set (index $.texts $name) $text (print (default "" (index $.texts $name $text)) $.index ",") -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* Prints each distinct text once, so that Helm splits, checks and sorts it as it would the template's. */ -}}
{{- define "helm-rbac.print" -}}
  {{- range $name, $texts := . -}}
    {{- range $text, $variants := $texts -}}
      {{- range splitList "\n---" (print "\n" (trim $text)) -}}
        {{- if trim . -}}
          {{- print "\n---\n# Variants: " $variants " " $name "\n" (trim .) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- define "helm-rbac.key" }}{{ "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n" }}{{ end -}}
{{- define "helm-rbac.certificate" -}}
  {{- $key := include "helm-rbac.key" . -}}
  {{- dict "Cert" (replace "RSA PRIVATE KEY" "CERTIFICATE" $key) "Key" $key | toJson -}}
{{- end -}}
