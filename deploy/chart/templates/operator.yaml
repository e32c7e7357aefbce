{{- $onFargate := eq .Values.home "fargate" }}
{{- if and (eq .Values.cloud "aws") (not .Values.clusterName) }}
{{- fail "set clusterName to the EKS cluster's name" }}
{{- end }}
{{- if and $onFargate (not (and .Values.region .Values.roleArn)) }}
{{- fail "Fargate has no metadata service and no Pod Identity; set region and roleArn" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tenon}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      # The VPC's resolver, since CoreDNS may be waiting for a node.
      dnsPolicy: Default
      serviceAccountName: tenon
      priorityClassName: system-cluster-critical
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- if not $onFargate }}
      affinity:
        # It must not depend on a node that it manages.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/name: tenon}}}
      {{- end }}
      securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: tenon
          image: {{ quote .Values.image }}
          args: {{ concat (list "run") .Values.extraArgs | toJson }}
          env:
            - {name: TENON_CLOUD, value: {{ quote .Values.cloud }}}
            - {name: TENON_IDENTITY, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TENON_LISTEN, value: "0.0.0.0:8080"}
            - {name: TENON_CACHE_DIR, value: /cache}
            - {name: TENON_LOG_FORMAT, value: json}
            {{- range $name, $value := dict "TENON_CLUSTER_NAME" .Values.clusterName "AWS_REGION" .Values.region "TENON_INTERRUPTION_QUEUE" .Values.interruptionQueue }}
            {{- if $value }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            {{- if or .Values.webhook.fargate .Values.webhook.instances }}
            - {name: TENON_WEBHOOK_LISTEN, value: "0.0.0.0:8443"}
            {{- end }}
            {{- with .Values.policyRegistries }}
            - {name: TENON_POLICY_REGISTRIES, value: {{ join "," . | quote }}}
            {{- end }}
          ports: [{name: http, containerPort: 8080}, {name: webhook, containerPort: 8443}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          {{- /* Fargate wants limits equal to requests. */}}
          resources: {{ ternary (merge (dict "limits" .Values.resources.requests) .Values.resources) .Values.resources $onFargate | toJson }}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cache, mountPath: /cache}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
