# Four apps with `maxUnavailable: 1` go from 60 replicas to 6. Without the budgets the week costs $203.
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
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: cni}
  template:
    metadata:
      labels: {app: cni}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 64Mi}
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: proxy, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 64Mi}
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 64Mi}
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web0, namespace: default}
spec:
  replicas: 60
  selector:
    matchLabels: {app: web0}
  template:
    metadata:
      labels: {app: web0}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web1, namespace: default}
spec:
  replicas: 60
  selector:
    matchLabels: {app: web1}
  template:
    metadata:
      labels: {app: web1}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web2, namespace: default}
spec:
  replicas: 60
  selector:
    matchLabels: {app: web2}
  template:
    metadata:
      labels: {app: web2}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web3, namespace: default}
spec:
  replicas: 60
  selector:
    matchLabels: {app: web3}
  template:
    metadata:
      labels: {app: web3}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web0, namespace: default}
spec:
  selector:
    matchLabels: {app: web0}
  maxUnavailable: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web1, namespace: default}
spec:
  selector:
    matchLabels: {app: web1}
  maxUnavailable: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web2, namespace: default}
spec:
  selector:
    matchLabels: {app: web2}
  maxUnavailable: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web3, namespace: default}
spec:
  selector:
    matchLabels: {app: web3}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: it}
spec:
  start: '2026-01-14T00:00:00Z'
  duration: 168h
  spotLifetime: Never
  events:
  - {after: 1h, scale: default/web0, replicas: 6}
  - {after: 1h, scale: default/web1, replicas: 6}
  - {after: 1h, scale: default/web2, replicas: 6}
  - {after: 1h, scale: default/web3, replicas: 6}
