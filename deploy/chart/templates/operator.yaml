{{- $onFargate := eq .Values.home "fargate" }}
{{- $settings := .Values.settings }}
{{- $controller := .Values.controller }}
{{- $clusterName := $settings.clusterName | default .Values.clusterName }}
{{- $own := dict "app.kubernetes.io/name" "tenon" }}
{{- if and (eq .Values.cloud "aws") (not $clusterName) }}
{{- fail "set clusterName to the EKS cluster's name" }}
{{- end }}
{{- if and $onFargate (not (and .Values.region (or .Values.roleArn (get .Values.serviceAccount.annotations "eks.amazonaws.com/role-arn")))) }}
{{- fail "Fargate has no metadata service and no Pod Identity; set region and roleArn" }}
{{- end }}
{{- range list "reservedENIs" "vmMemoryOverheadPercent" }}
{{- if hasKey $settings . }}
{{- fail (printf "settings.%s belongs to each EC2NodeClass; set its spec.%s instead" . .) }}
{{- end }}
{{- end }}
{{- $image := .Values.image }}
{{- with $controller.image }}
{{- if .repository }}
{{- $image = printf "%s:%s%s" .repository (.tag | default $.Chart.AppVersion) (ternary "" (print "@" .digest) (empty .digest)) }}
{{- else if or .tag .digest }}
{{- fail "controller.image needs its repository" }}
{{- end }}
{{- end }}
{{- /* It must not depend on a node that it manages. On Fargate each replica has a node of its own anyway. */}}
{{- $unmanaged := dict "matchExpressions" (list (dict "key" "karpenter.sh/nodepool" "operator" "DoesNotExist")) }}
{{- $affinity := dict "nodeAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" (list $unmanaged))) }}
{{- if not $onFargate }}
{{- $apart := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" $own) }}
{{- $_ := set $affinity "podAntiAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" (list $apart)) }}
{{- end }}
{{- range $kind, $rules := .Values.affinity }}
{{- $_ := set $affinity $kind $rules }}
{{- end }}
{{- $resources := $controller.resources | default .Values.resources }}
{{- $variables := dict
  "AWS_REGION" .Values.region
  "TENON_CLUSTER_NAME" $clusterName
  "TENON_INTERRUPTION_QUEUE" ($settings.interruptionQueue | default .Values.interruptionQueue)
  "TENON_CLUSTER_ENDPOINT" $settings.clusterEndpoint
  "TENON_CLUSTER_CA_BUNDLE" $settings.clusterCABundle
  "TENON_CLUSTER_SERVICE_CIDR" $settings.clusterServiceCIDR
  "TENON_CLUSTER_VERSION" $settings.clusterVersion
  "TENON_ISOLATED_VPC" $settings.isolatedVPC
  "TENON_DISABLE_DRY_RUN" $settings.disableDryRun
  "TENON_POLICY_REGISTRIES" (join "," .Values.policyRegistries)
  "TENON_ECR_REGISTRIES" (join "," .Values.ecrRegistries)
  "TENON_POLICY_KEYS" (ternary "" "/keys/cosign.pub" (empty .Values.policyKeys))
  "TENON_FARGATE_WEBHOOK" (ternary "" "off" .Values.webhook.fargate)
  "TENON_LOG_LEVEL" .Values.logLevel
}}
{{- $annotations := dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" }}
{{- $mounts := prepend $controller.extraVolumeMounts (dict "name" "cache" "mountPath" "/cache") }}
{{- $volumes := prepend .Values.extraVolumes (dict "name" "cache" "emptyDir" (dict)) }}
{{- if .Values.policyKeys }}
{{- /* In an annotation, so that new keys restart the pods. */}}
{{- $_ := set $annotations "tenon.dev/policy-keys" .Values.policyKeys }}
{{- $item := dict "path" "cosign.pub" "fieldRef" (dict "fieldPath" "metadata.annotations['tenon.dev/policy-keys']") }}
{{- $mounts = append $mounts (dict "name" "policy-keys" "mountPath" "/keys" "readOnly" true) }}
{{- $volumes = append $volumes (dict "name" "policy-keys" "downwardAPI" (dict "items" (list $item))) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}, labels: {{ toJson .Values.additionalLabels }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata:
      labels: {{ merge (dict) $own .Values.podLabels .Values.additionalLabels | toJson }}
      annotations: {{ merge (dict) .Values.podAnnotations $annotations | toJson }}
    spec:
      dnsPolicy: {{ .Values.dnsPolicy }}
      dnsConfig: {{ toJson .Values.dnsConfig }}
      hostNetwork: {{ .Values.hostNetwork }}
      serviceAccountName: tenon
      priorityClassName: {{ quote .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson $affinity }}
      topologySpreadConstraints:
        {{- range .Values.topologySpreadConstraints }}
        - {{ merge (dict) . (ternary (dict) (dict "labelSelector" (dict "matchLabels" $own)) (hasKey . "labelSelector")) | toJson }}
        {{- end }}
      securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: tenon
          image: {{ quote $image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args: {{ concat (list "run") .Values.extraArgs | toJson }}
          env:
            - {name: TENON_CLOUD, value: {{ quote .Values.cloud }}}
            - {name: TENON_IDENTITY, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TENON_LISTEN, value: "0.0.0.0:8080"}
            # Anybody may write to the volume itself, and compiled code is not read from such a folder.
            - {name: TENON_CACHE_DIR, value: /cache/tenon}
            - {name: TENON_LOG_FORMAT, value: json}
            {{- range $name, $value := $variables }}
            {{- if $value }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            {{- if or .Values.webhook.fargate .Values.webhook.instances }}
            - {name: TENON_WEBHOOK_LISTEN, value: "0.0.0.0:8443"}
            {{- end }}
            {{- range $controller.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson $controller.envFrom }}
          ports: [{name: http, containerPort: 8080}, {name: webhook, containerPort: 8443}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          {{- /* Fargate wants limits equal to requests. */}}
          resources: {{ ternary (merge (dict "limits" $resources.requests) $resources) $resources $onFargate | toJson }}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: {{ toJson $mounts }}
      volumes: {{ toJson $volumes }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
spec:
  maxUnavailable: {{ toJson .Values.podDisruptionBudget.maxUnavailable }}
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
