# The pod was shrunk in place after its start. Its successor asks for 3 CPUs again, which no m5.large has.
# At 2026-01-14T12:00:00Z: {"launched": [], "disrupted": []}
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
    consolidateAfter: 0s
    budgets:
    - {nodes: 100%}
---
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {kubernetes.io/hostname: n1, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.sh/nodepool: default, karpenter.sh/capacity-type: on-demand,
    karpenter.sh/registered: 'true', karpenter.sh/initialized: 'true'}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec: {providerID: 'aws:///us-east-1a/i-n1'}
status:
  capacity: {cpu: '4', memory: 15155Mi, pods: '58', ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: '58', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: jvm, namespace: default, uid: uid-jvm}
spec:
  replicas: 1
  selector:
    matchLabels: {app: jvm}
  template:
    metadata:
      labels: {app: jvm}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '3', memory: 64Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: jvm
  namespace: default
  labels: {app: jvm}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: jvm, uid: uid-jvm, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 500m, memory: 64Mi}
  nodeName: n1
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
