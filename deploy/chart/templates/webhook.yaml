{{- if or .Values.webhook.fargate .Values.webhook.instances }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
# It must sort before AWS's 0500-amazon-eks-fargate-mutation. The operator fills in the caBundle, and for
# instances the rules and the namespaces that have such a policy.
metadata: {name: 0400-tenon}
webhooks:
  {{- range $hook, $enabled := .Values.webhook }}
  {{- if $enabled }}
  - name: {{ $hook }}.tenon.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    {{- if eq $hook "fargate" }}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ quote $.Release.Namespace }}]}
    {{- end }}
    clientConfig: {service: {name: tenon, namespace: {{ quote $.Release.Namespace }}, port: 443, path: /{{ $hook }}}}
  {{- end }}
  {{- end }}
{{- end }}
