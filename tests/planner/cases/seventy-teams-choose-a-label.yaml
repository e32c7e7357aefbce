# The pool lets pods choose the label's value, and there are more than 63.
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
      - {key: example.com/team, operator: Exists}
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
      nodeSelector: {example.com/team: team0}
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
      nodeSelector: {example.com/team: team1}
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
      nodeSelector: {example.com/team: team2}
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
      nodeSelector: {example.com/team: team3}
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
      nodeSelector: {example.com/team: team4}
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
      nodeSelector: {example.com/team: team5}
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
      nodeSelector: {example.com/team: team6}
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
      nodeSelector: {example.com/team: team7}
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
      nodeSelector: {example.com/team: team8}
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
      nodeSelector: {example.com/team: team9}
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
      nodeSelector: {example.com/team: team10}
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
      nodeSelector: {example.com/team: team11}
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
      nodeSelector: {example.com/team: team12}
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
      nodeSelector: {example.com/team: team13}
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
      nodeSelector: {example.com/team: team14}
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
      nodeSelector: {example.com/team: team15}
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
      nodeSelector: {example.com/team: team16}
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
      nodeSelector: {example.com/team: team17}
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
      nodeSelector: {example.com/team: team18}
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
      nodeSelector: {example.com/team: team19}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc20, namespace: team0}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc20}
  template:
    metadata:
      labels: {app: svc20}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 4096Mi}
      nodeSelector: {example.com/team: team20}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc21, namespace: team1}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc21}
  template:
    metadata:
      labels: {app: svc21}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team21}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc22, namespace: team2}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc22}
  template:
    metadata:
      labels: {app: svc22}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 16384Mi}
      nodeSelector: {example.com/team: team22}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc23, namespace: team3}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc23}
  template:
    metadata:
      labels: {app: svc23}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 4096Mi}
      nodeSelector: {example.com/team: team23}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc24, namespace: team4}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc24}
  template:
    metadata:
      labels: {app: svc24}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team24}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc25, namespace: team5}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc25}
  template:
    metadata:
      labels: {app: svc25}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team25}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc26, namespace: team6}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc26}
  template:
    metadata:
      labels: {app: svc26}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
      nodeSelector: {example.com/team: team26}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc27, namespace: team7}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc27}
  template:
    metadata:
      labels: {app: svc27}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 512Mi}
      nodeSelector: {example.com/team: team27}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc28, namespace: team8}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc28}
  template:
    metadata:
      labels: {app: svc28}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2048Mi}
      nodeSelector: {example.com/team: team28}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc29, namespace: team9}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc29}
  template:
    metadata:
      labels: {app: svc29}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team29}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc30, namespace: team10}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc30}
  template:
    metadata:
      labels: {app: svc30}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 204Mi}
      nodeSelector: {example.com/team: team30}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc31, namespace: team11}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc31}
  template:
    metadata:
      labels: {app: svc31}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team31}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc32, namespace: team12}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc32}
  template:
    metadata:
      labels: {app: svc32}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 4096Mi}
      nodeSelector: {example.com/team: team32}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc33, namespace: team13}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc33}
  template:
    metadata:
      labels: {app: svc33}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1024Mi}
      nodeSelector: {example.com/team: team33}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc34, namespace: team14}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc34}
  template:
    metadata:
      labels: {app: svc34}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 819Mi}
      nodeSelector: {example.com/team: team34}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc35, namespace: team15}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc35}
  template:
    metadata:
      labels: {app: svc35}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team35}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc36, namespace: team16}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc36}
  template:
    metadata:
      labels: {app: svc36}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 8192Mi}
      nodeSelector: {example.com/team: team36}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc37, namespace: team17}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc37}
  template:
    metadata:
      labels: {app: svc37}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team37}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc38, namespace: team18}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc38}
  template:
    metadata:
      labels: {app: svc38}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 204Mi}
      nodeSelector: {example.com/team: team38}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc39, namespace: team19}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc39}
  template:
    metadata:
      labels: {app: svc39}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1024Mi}
      nodeSelector: {example.com/team: team39}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc40, namespace: team0}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc40}
  template:
    metadata:
      labels: {app: svc40}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team40}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc41, namespace: team1}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc41}
  template:
    metadata:
      labels: {app: svc41}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 16384Mi}
      nodeSelector: {example.com/team: team41}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc42, namespace: team2}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc42}
  template:
    metadata:
      labels: {app: svc42}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team42}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc43, namespace: team3}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc43}
  template:
    metadata:
      labels: {app: svc43}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 16384Mi}
      nodeSelector: {example.com/team: team43}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc44, namespace: team4}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc44}
  template:
    metadata:
      labels: {app: svc44}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team44}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc45, namespace: team5}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc45}
  template:
    metadata:
      labels: {app: svc45}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team45}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc46, namespace: team6}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc46}
  template:
    metadata:
      labels: {app: svc46}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 819Mi}
      nodeSelector: {example.com/team: team46}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc47, namespace: team7}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc47}
  template:
    metadata:
      labels: {app: svc47}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1024Mi}
      nodeSelector: {example.com/team: team47}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc48, namespace: team8}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc48}
  template:
    metadata:
      labels: {app: svc48}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2048Mi}
      nodeSelector: {example.com/team: team48}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc49, namespace: team9}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc49}
  template:
    metadata:
      labels: {app: svc49}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 256Mi}
      nodeSelector: {example.com/team: team49}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc50, namespace: team10}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc50}
  template:
    metadata:
      labels: {app: svc50}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 128Mi}
      nodeSelector: {example.com/team: team50}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc51, namespace: team11}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc51}
  template:
    metadata:
      labels: {app: svc51}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 1024Mi}
      nodeSelector: {example.com/team: team51}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc52, namespace: team12}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc52}
  template:
    metadata:
      labels: {app: svc52}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team52}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc53, namespace: team13}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc53}
  template:
    metadata:
      labels: {app: svc53}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
      nodeSelector: {example.com/team: team53}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc54, namespace: team14}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc54}
  template:
    metadata:
      labels: {app: svc54}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 256Mi}
      nodeSelector: {example.com/team: team54}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc55, namespace: team15}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc55}
  template:
    metadata:
      labels: {app: svc55}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team55}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc56, namespace: team16}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc56}
  template:
    metadata:
      labels: {app: svc56}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team56}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc57, namespace: team17}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc57}
  template:
    metadata:
      labels: {app: svc57}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team57}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc58, namespace: team18}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc58}
  template:
    metadata:
      labels: {app: svc58}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team58}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc59, namespace: team19}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc59}
  template:
    metadata:
      labels: {app: svc59}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 128Mi}
      nodeSelector: {example.com/team: team59}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc60, namespace: team0}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc60}
  template:
    metadata:
      labels: {app: svc60}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team60}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc61, namespace: team1}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc61}
  template:
    metadata:
      labels: {app: svc61}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1024Mi}
      nodeSelector: {example.com/team: team61}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc62, namespace: team2}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc62}
  template:
    metadata:
      labels: {app: svc62}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team62}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc63, namespace: team3}
spec:
  replicas: 5
  selector:
    matchLabels: {app: svc63}
  template:
    metadata:
      labels: {app: svc63}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2048Mi}
      nodeSelector: {example.com/team: team63}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc64, namespace: team4}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc64}
  template:
    metadata:
      labels: {app: svc64}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 128Mi}
      nodeSelector: {example.com/team: team64}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc65, namespace: team5}
spec:
  replicas: 2
  selector:
    matchLabels: {app: svc65}
  template:
    metadata:
      labels: {app: svc65}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 1024Mi}
      nodeSelector: {example.com/team: team65}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc66, namespace: team6}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc66}
  template:
    metadata:
      labels: {app: svc66}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
      nodeSelector: {example.com/team: team66}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc67, namespace: team7}
spec:
  replicas: 3
  selector:
    matchLabels: {app: svc67}
  template:
    metadata:
      labels: {app: svc67}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1000m, memory: 4096Mi}
      nodeSelector: {example.com/team: team67}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc68, namespace: team8}
spec:
  replicas: 8
  selector:
    matchLabels: {app: svc68}
  template:
    metadata:
      labels: {app: svc68}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 2000m, memory: 2048Mi}
      nodeSelector: {example.com/team: team68}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: svc69, namespace: team9}
spec:
  replicas: 20
  selector:
    matchLabels: {app: svc69}
  template:
    metadata:
      labels: {app: svc69}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 100m, memory: 204Mi}
      nodeSelector: {example.com/team: team69}
