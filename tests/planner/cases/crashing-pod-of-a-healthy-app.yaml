# The budget is met without the unready pod, so the default IfHealthyBudget lets it be evicted.
# At 2026-01-14T12:00:00Z: {"disrupted": ["old"], "moved": ["default/crashing"]}
apiVersion: karpenter.k8s.aws/v1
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
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      expireAfter: Never
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values: [on-demand]
      - key: node.kubernetes.io/instance-type
        operator: In
        values: [m5.large, m5.xlarge, m5.2xlarge, m5.4xlarge]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a, us-east-1b, us-east-1c]
  disruption:
    consolidateAfter: Never
    budgets:
    - {nodes: 100%}
---
apiVersion: v1
kind: Node
metadata:
  name: old
  labels: {kubernetes.io/hostname: old, node.kubernetes.io/instance-type: m4.large, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.sh/nodepool: default, karpenter.sh/capacity-type: on-demand,
    karpenter.sh/registered: 'true', karpenter.sh/initialized: 'true'}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec: {providerID: 'aws:///us-east-1a/i-old'}
status:
  capacity: {cpu: '2', memory: 7577Mi, pods: '20', ephemeral-storage: 20Gi}
  allocatable: {cpu: 1930m, memory: 7002Mi, pods: '20', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: v1
kind: Node
metadata:
  name: foreign
  labels: {kubernetes.io/hostname: foreign, node.kubernetes.io/instance-type: m5.2xlarge, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec: {providerID: 'aws:///us-east-1a/i-foreign'}
status:
  capacity: {cpu: '8', memory: 30310Mi, pods: '58', ephemeral-storage: 20Gi}
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: '58', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: default}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: web}
status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: good
  namespace: default
  labels: {app: web}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: good, uid: uid-good, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
  nodeName: foreign
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: crashing
  namespace: default
  labels: {app: web}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: crashing, uid: uid-crashing, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
  nodeName: old
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'False'}
