# The node's AMD twin is 10% cheaper, which is not worth the evictions.
# At 2026-01-14T12:00:00Z: {"disrupted": []}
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
      - key: kubernetes.io/arch
        operator: In
        values: [amd64]
      - key: karpenter.k8s.aws/instance-category
        operator: In
        values: [c, m, r]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a, us-east-1b, us-east-1c]
  disruption: {}
---
apiVersion: v1
kind: Node
metadata:
  name: full
  labels: {kubernetes.io/hostname: full, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1a,
    kubernetes.io/arch: amd64, kubernetes.io/os: linux, karpenter.sh/nodepool: default, karpenter.sh/capacity-type: on-demand,
    karpenter.sh/registered: 'true', karpenter.sh/initialized: 'true'}
  creationTimestamp: '2026-01-05T00:00:00Z'
spec: {providerID: 'aws:///us-east-1a/i-full'}
status:
  capacity: {cpu: '4', memory: 15155Mi, pods: '58', ephemeral-storage: 20Gi}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: '58', ephemeral-storage: 17Gi}
  conditions:
  - {type: Ready, status: 'True', lastTransitionTime: '2026-01-05T00:00:00Z'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p0
  namespace: default
  labels: {app: p0}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p0, uid: uid-p0, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p1
  namespace: default
  labels: {app: p1}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p1, uid: uid-p1, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p2
  namespace: default
  labels: {app: p2}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p2, uid: uid-p2, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p3
  namespace: default
  labels: {app: p3}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p3, uid: uid-p3, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p4
  namespace: default
  labels: {app: p4}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p4, uid: uid-p4, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p5
  namespace: default
  labels: {app: p5}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p5, uid: uid-p5, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p6
  namespace: default
  labels: {app: p6}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p6, uid: uid-p6, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p7
  namespace: default
  labels: {app: p7}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p7, uid: uid-p7, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p8
  namespace: default
  labels: {app: p8}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p8, uid: uid-p8, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p9
  namespace: default
  labels: {app: p9}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p9, uid: uid-p9, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p10
  namespace: default
  labels: {app: p10}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p10, uid: uid-p10, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p11
  namespace: default
  labels: {app: p11}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p11, uid: uid-p11, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p12
  namespace: default
  labels: {app: p12}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p12, uid: uid-p12, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p13
  namespace: default
  labels: {app: p13}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p13, uid: uid-p13, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p14
  namespace: default
  labels: {app: p14}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p14, uid: uid-p14, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p15
  namespace: default
  labels: {app: p15}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p15, uid: uid-p15, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p16
  namespace: default
  labels: {app: p16}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p16, uid: uid-p16, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p17
  namespace: default
  labels: {app: p17}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p17, uid: uid-p17, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p18
  namespace: default
  labels: {app: p18}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p18, uid: uid-p18, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p19
  namespace: default
  labels: {app: p19}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p19, uid: uid-p19, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p20
  namespace: default
  labels: {app: p20}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p20, uid: uid-p20, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p21
  namespace: default
  labels: {app: p21}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p21, uid: uid-p21, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p22
  namespace: default
  labels: {app: p22}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p22, uid: uid-p22, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p23
  namespace: default
  labels: {app: p23}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p23, uid: uid-p23, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p24
  namespace: default
  labels: {app: p24}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p24, uid: uid-p24, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p25
  namespace: default
  labels: {app: p25}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p25, uid: uid-p25, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p26
  namespace: default
  labels: {app: p26}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p26, uid: uid-p26, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p27
  namespace: default
  labels: {app: p27}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p27, uid: uid-p27, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p28
  namespace: default
  labels: {app: p28}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p28, uid: uid-p28, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p29
  namespace: default
  labels: {app: p29}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p29, uid: uid-p29, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p30
  namespace: default
  labels: {app: p30}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p30, uid: uid-p30, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p31
  namespace: default
  labels: {app: p31}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p31, uid: uid-p31, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p32
  namespace: default
  labels: {app: p32}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p32, uid: uid-p32, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p33
  namespace: default
  labels: {app: p33}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p33, uid: uid-p33, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p34
  namespace: default
  labels: {app: p34}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p34, uid: uid-p34, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p35
  namespace: default
  labels: {app: p35}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p35, uid: uid-p35, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p36
  namespace: default
  labels: {app: p36}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p36, uid: uid-p36, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p37
  namespace: default
  labels: {app: p37}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p37, uid: uid-p37, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p38
  namespace: default
  labels: {app: p38}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p38, uid: uid-p38, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p39
  namespace: default
  labels: {app: p39}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p39, uid: uid-p39, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p40
  namespace: default
  labels: {app: p40}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p40, uid: uid-p40, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p41
  namespace: default
  labels: {app: p41}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p41, uid: uid-p41, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p42
  namespace: default
  labels: {app: p42}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p42, uid: uid-p42, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p43
  namespace: default
  labels: {app: p43}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p43, uid: uid-p43, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p44
  namespace: default
  labels: {app: p44}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p44, uid: uid-p44, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p45
  namespace: default
  labels: {app: p45}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p45, uid: uid-p45, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p46
  namespace: default
  labels: {app: p46}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p46, uid: uid-p46, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p47
  namespace: default
  labels: {app: p47}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p47, uid: uid-p47, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p48
  namespace: default
  labels: {app: p48}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p48, uid: uid-p48, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p49
  namespace: default
  labels: {app: p49}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p49, uid: uid-p49, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p50
  namespace: default
  labels: {app: p50}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p50, uid: uid-p50, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p51
  namespace: default
  labels: {app: p51}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p51, uid: uid-p51, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p52
  namespace: default
  labels: {app: p52}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p52, uid: uid-p52, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p53
  namespace: default
  labels: {app: p53}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p53, uid: uid-p53, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p54
  namespace: default
  labels: {app: p54}
  creationTimestamp: '2026-01-05T00:00:00Z'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: p54, uid: uid-p54, controller: true}
spec:
  containers:
  - name: app
    image: app
    resources:
      requests: {cpu: 68m, memory: 240Mi}
  nodeName: full
status:
  phase: Running
  startTime: '2026-01-05T00:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
