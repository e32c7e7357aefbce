# Nine days on, the startup taint is still there. The node's spare room is no room.
# At 2026-01-14T12:00:00Z: {"placed": 0, "unschedulable": 0}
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
        values: [m5.xlarge]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a, us-east-1b, us-east-1c]
      startupTaints:
      - {key: example.com/agent, effect: NoSchedule}
  disruption:
    consolidateAfter: Never
    budgets:
    - {nodes: 100%}
---
apiVersion: v1
kind: Node
metadata:
  name: stuck
  labels: {kubernetes.io/hostname: stuck, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.sh/nodepool: default, karpenter.sh/capacity-type: on-demand,
    karpenter.sh/registered: 'true'}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec:
  providerID: aws:///us-east-1a/i-stuck
  taints:
  - {key: example.com/agent, effect: NoSchedule}
status:
  capacity: {cpu: '4', memory: 15155Mi, pods: '58', ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: '58', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: tolerant
  namespace: default
  labels: {app: tolerant}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: tolerant, uid: uid-tolerant, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 100m, memory: 64Mi}
  tolerations:
  - {operator: Exists}
  nodeName: stuck
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: waiting
  namespace: default
  labels: {app: waiting}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: waiting, uid: uid-waiting, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
