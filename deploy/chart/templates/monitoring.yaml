apiVersion: v1
kind: Service
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}, labels: {app.kubernetes.io/name: tenon}}
spec:
  selector: {app.kubernetes.io/name: tenon}
  ports: [{name: http, port: 8080}, {name: webhook, port: 443, targetPort: webhook}]
{{- $monitor := ternary .Values.serviceMonitor (dict "enabled" .Values.serviceMonitor) (kindIs "map" .Values.serviceMonitor) }}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tenon
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) ($monitor.additionalLabels | default dict) .Values.additionalLabels | toJson }}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
  endpoints: [{port: http}]
{{- end }}
{{- if .Values.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
spec: {{ .Files.Get "files/alerts.yaml" | fromYaml | toJson }}
{{- end }}
