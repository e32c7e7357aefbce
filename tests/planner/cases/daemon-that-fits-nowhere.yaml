# `cpu: 500` was meant as `500m`. In Kubernetes only the DaemonSet's own pods stay pending.
# At 2026-01-14T12:00:00Z: {"unschedulable": 0}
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
metadata: {name: svc0, namespace: team0}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc0}
  template:
    metadata:
      labels: {app: svc0}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1024Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc1, namespace: team1}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc1}
  template:
    metadata:
      labels: {app: svc1}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc2, namespace: team2}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc2}
  template:
    metadata:
      labels: {app: svc2}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 4096Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc3, namespace: team3}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc3}
  template:
    metadata:
      labels: {app: svc3}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 8192Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc4, namespace: team4}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc4}
  template:
    metadata:
      labels: {app: svc4}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc5, namespace: team5}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc5}
  template:
    metadata:
      labels: {app: svc5}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc6, namespace: team6}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc6}
  template:
    metadata:
      labels: {app: svc6}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 409Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc7, namespace: team7}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc7}
  template:
    metadata:
      labels: {app: svc7}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc8, namespace: team8}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc8}
  template:
    metadata:
      labels: {app: svc8}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc9, namespace: team9}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc9}
  template:
    metadata:
      labels: {app: svc9}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 128Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc10, namespace: team10}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc10}
  template:
    metadata:
      labels: {app: svc10}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 204Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc11, namespace: team11}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc11}
  template:
    metadata:
      labels: {app: svc11}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc12, namespace: team12}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc12}
  template:
    metadata:
      labels: {app: svc12}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 409Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc13, namespace: team13}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc13}
  template:
    metadata:
      labels: {app: svc13}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 4096Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc14, namespace: team14}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc14}
  template:
    metadata:
      labels: {app: svc14}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc15, namespace: team15}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc15}
  template:
    metadata:
      labels: {app: svc15}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4096Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc16, namespace: team16}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc16}
  template:
    metadata:
      labels: {app: svc16}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc17, namespace: team17}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc17}
  template:
    metadata:
      labels: {app: svc17}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc18, namespace: team18}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc18}
  template:
    metadata:
      labels: {app: svc18}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc19, namespace: team19}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc19}
  template:
    metadata:
      labels: {app: svc19}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 4096Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: typo, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: typo}
  template:
    metadata:
      labels: {app: typo}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '500', memory: 64Mi}
