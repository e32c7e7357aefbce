apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenon
  namespace: {{ .Release.Namespace | quote }}
  {{- $role := ternary (dict) (dict "eks.amazonaws.com/role-arn" .Values.roleArn) (empty .Values.roleArn) }}
  annotations: {{ merge (dict) .Values.serviceAccount.annotations $role | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenon}
rules:
  # What decisions read. ConfigMaps hold policies' modules and data.
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, limitranges, persistentvolumes, persistentvolumeclaims, replicationcontrollers, podtemplates, configmaps]
    verbs: [get, list, watch]
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [get, list, watch]
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups, workloads], verbs: [get, list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [get, list, watch]
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [get, list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch]}
  - {apiGroups: [tenon.dev], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: [karpenter.sh], resources: [nodepools, provisioners, nodeoverlays], verbs: [get, list, watch]}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses, awsnodetemplates], verbs: [get, list, watch]}
  {{- if .Values.policyRegistries }}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  {{- end }}
  - {apiGroups: [tenon.dev], resources: [teamqueries], verbs: [delete]}
  - {apiGroups: [tenon.dev], resources: [teamqueries/status], verbs: [patch]}
  # Launching and draining.
  - {apiGroups: [tenon.dev], resources: [nodeclaims, decisions], verbs: [create, patch, delete]}
  - apiGroups: [tenon.dev]
    resources: [nodeclaims/status, nodepools/status, nodedeadlines/status, commitments/status, teampolicies/status, platformpolicies/status]
    verbs: [patch]
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [patch, delete]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
  - {apiGroups: [tenon.dev], resources: [ec2nodeclasses/status, outpostnodeclasses/status, fargatenodeclasses/status], verbs: [patch]}
  {{- if or .Values.webhook.fargate .Values.webhook.instances }}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [0400-tenon], verbs: [get, list, watch, patch]}
  {{- end }}
  {{- if eq .Values.cloud "sim" }}
  # The simulated kubelets.
  - {apiGroups: [""], resources: [nodes], verbs: [create]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [create]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [create, patch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments, volumeattachments/status], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenon}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon}
subjects: [{kind: ServiceAccount, name: tenon, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [tenon-rollouts], verbs: [get, patch]}
  {{- if or .Values.webhook.fargate .Values.webhook.instances }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [tenon-webhook], verbs: [get, list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenon, namespace: {{ .Release.Namespace | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenon}
subjects: [{kind: ServiceAccount, name: tenon, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon-team
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true", rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [tenon.dev], resources: [teampolicies], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [tenon.dev], resources: [teamqueries], verbs: [get, list, watch, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon-team-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [tenon.dev], resources: [teampolicies], verbs: [get, list, watch]}
