# The class provisions nothing, and the node's one disk is bound, so kube-scheduler refuses the node.
# At 2026-01-14T12:00:00Z: {"placed": 0}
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
        values: [m5d.xlarge]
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
  name: n1
  labels: {kubernetes.io/hostname: n1, node.kubernetes.io/instance-type: m5d.xlarge, topology.kubernetes.io/zone: us-east-1a,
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
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: first}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageClassName: local
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [n1]
  claimRef: {namespace: default, name: first}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: first, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  resources:
    requests: {storage: 1Gi}
  volumeName: first
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: second, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: default
  labels: {app: db-0}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: db-0, uid: uid-db-0, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: first}
  nodeName: n1
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-1
  namespace: default
  labels: {app: db-1}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: db-1, uid: uid-db-1, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: '1', memory: 64Mi}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: second}
