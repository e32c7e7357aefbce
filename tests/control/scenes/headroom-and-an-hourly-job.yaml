# If moved pods land on the headroom's empty node, that is bought again, and the move saves nothing.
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
  headroom:
    replicas: 1
    requests: {cpu: '14'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tick, namespace: default}
spec:
  replicas: 0
  selector:
    matchLabels: {app: tick}
  template:
    metadata:
      labels: {app: tick}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 10m, memory: 16Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: it}
spec:
  start: '2026-01-14T00:00:00Z'
  duration: 168h
  spotLifetime: Never
  events:
  - {after: 10m, scale: default/web, replicas: 6}
  - {schedule: 0-59/60 * * * *, scale: default/tick, replicas: 1}
  - {schedule: 30-59/60 * * * *, scale: default/tick, replicas: 0}
