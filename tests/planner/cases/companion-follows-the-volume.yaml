# Two pods must share a zone, and one's volume is in c. A node elsewhere for the other strands it.
# At 2026-01-14T12:00:00Z: {"zones": ["us-east-1c"], "unschedulable": 0}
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
kind: PersistentVolume
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [us-east-1c]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: default
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
  volumeName: data
status: {phase: Bound}
---
apiVersion: v1
kind: Pod
metadata:
  name: api
  namespace: default
  labels: {app: pair}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: api, uid: uid-api, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: topology.kubernetes.io/zone
        labelSelector:
          matchLabels: {app: pair}
---
apiVersion: v1
kind: Pod
metadata:
  name: db
  namespace: default
  labels: {app: pair}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: db, uid: uid-db, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 500m, memory: 64Mi}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: topology.kubernetes.io/zone
        labelSelector:
          matchLabels: {app: pair}
