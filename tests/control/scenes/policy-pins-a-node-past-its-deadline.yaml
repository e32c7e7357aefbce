# A team's filter refuses every type. The deadline ends the node all the same.
apiVersion: tenon.dev/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms:
  - {alias: al2023@latest}
  subnetSelectorTerms:
  - tags: {karpenter.sh/discovery: demo}
  securityGroupSelectorTerms:
  - tags: {karpenter.sh/discovery: demo}
---
apiVersion: tenon.dev/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: tenon.dev, kind: EC2NodeClass, name: default}
      expireAfter: Never
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values: [on-demand]
      - key: node.kubernetes.io/instance-type
        operator: In
        values: [m5.large, m5.xlarge]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a, us-east-1b, us-east-1c]
  disruption:
    consolidateAfter: Never
    budgets:
    - {nodes: 100%}
    maxHold: 1h
---
apiVersion: v1
kind: Node
metadata:
  name: old
  labels: {kubernetes.io/hostname: old, node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.sh/nodepool: default, karpenter.sh/capacity-type: on-demand,
    karpenter.sh/registered: 'true', karpenter.sh/initialized: 'true'}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec: {providerID: 'aws:///us-east-1a/i-old'}
status:
  capacity: {cpu: '2', memory: 7577Mi, pods: '29', ephemeral-storage: 20Gi}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: '29', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: odd
  namespace: odd
  labels: {app: odd}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: odd, uid: uid-odd, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 100m, memory: 64Mi}
  nodeName: old
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: other
  namespace: default
  labels: {app: other}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: other, uid: uid-other, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 100m, memory: 64Mi}
  nodeName: old
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: instance-filter, namespace: odd}
spec:
  module: builtin:instance-filter
  config:
    allow: [nothing.*]
---
apiVersion: tenon.dev/v1
kind: NodeDeadline
metadata: {name: fix}
spec:
  nodeSelector: {}
  deadline: '2026-01-14T02:00:00Z'
  createdBefore: '2026-01-10T00:00:00Z'
  pace: 100%
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: it}
spec:
  start: '2026-01-14T00:00:00Z'
  duration: 24h
  spotLifetime: Never
  events: []
