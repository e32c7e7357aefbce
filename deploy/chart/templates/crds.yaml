{{- /* As templates they are upgraded with the chart, and the annotation keeps them when it is removed. */}}
{{- range splitList "---\n" (.Files.Get "files/crds.yaml") }}
{{- if trim . }}
---
{{ merge (fromYaml .) (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toJson }}
{{- end }}
{{- end }}
