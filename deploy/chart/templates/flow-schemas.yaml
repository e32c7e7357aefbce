{{- if and .Values.flowSchemas (.Capabilities.APIVersions.Has "flowcontrol.apiserver.k8s.io/v1") }}
{{- $subject := dict "kind" "ServiceAccount" "serviceAccount" (dict "name" "tenon" "namespace" .Release.Namespace) }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: tenon-leader-election}
spec:
  matchingPrecedence: 200
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{{ toJson $subject }}]
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"], namespaces: [{{ quote .Release.Namespace }}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: tenon-workload}
spec:
  matchingPrecedence: 1000
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{{ toJson $subject }}]
      resourceRules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}]
      nonResourceRules: [{nonResourceURLs: ["*"], verbs: ["*"]}]
{{- end }}
