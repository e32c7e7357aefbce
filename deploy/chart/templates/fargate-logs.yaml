{{- if and (eq .Values.home "fargate") .Values.fargateLogGroup }}
# Fargate runs no DaemonSets. Its own log router reads this ConfigMap.
apiVersion: v1
kind: Namespace
metadata: {name: aws-observability, labels: {aws-observability: enabled}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-logging, namespace: aws-observability}
data:
  output.conf: |
    [OUTPUT]
        Name cloudwatch_logs
        Match *
        region {{ .Values.region }}
        log_group_name {{ .Values.fargateLogGroup }}
        log_stream_prefix fargate-
        auto_create_group true
{{- end }}
