apiVersion: apps/v1
kind: Deployment
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app.kubernetes.io/name: tenon}}
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata: {labels: {app.kubernetes.io/name: tenon}}
    spec:
      serviceAccountName: tenon
      priorityClassName: system-cluster-critical
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        # It must not depend on a node that it manages.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]}]
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/name: tenon}}}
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
            {{- with .Values.policyRegistries }}
            - {name: TENON_POLICY_REGISTRIES, value: {{ join "," . | quote }}}
            {{- end }}
          ports: [{name: http, containerPort: 8080}]
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /healthz, port: http}}
          resources: {{ toJson .Values.resources }}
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
