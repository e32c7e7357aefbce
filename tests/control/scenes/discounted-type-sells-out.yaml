# The nodes that run keep their discount, so nothing is saved by replacing them.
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
        values: [m5.xlarge, m6a.xlarge]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a]
  disruption:
    consolidateAfter: 0s
    budgets:
    - {nodes: 100%}
---
apiVersion: tenon.dev/v1
kind: PlatformPolicy
metadata: {name: pricing}
spec:
  module: builtin:pricing
  config:
    discounts:
    - instanceTypes: [m5.*]
      percent: 20
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 30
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
          requests: {cpu: 1200m, memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: late, namespace: default}
spec:
  replicas: 0
  selector:
    matchLabels: {app: late}
  template:
    metadata:
      labels: {app: late}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '3', memory: 512Mi}
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: it}
spec:
  start: '2026-01-14T00:00:00Z'
  duration: 4h
  spotLifetime: Never
  events:
  - after: 1h
    sellOut: [m5.xlarge]
    for: 1h
  - {after: 61m, scale: default/late, replicas: 1}
