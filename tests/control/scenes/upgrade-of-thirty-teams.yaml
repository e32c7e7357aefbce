# Ten teams with weekly windows, ten with daily ones and ten with none, and a budget on each app.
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
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team0}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Mon 02:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team0}
spec:
  replicas: 5
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team0}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team0}
spec:
  replicas: 4
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team0}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team1}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Tue 02:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team1}
spec:
  replicas: 10
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team1}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team1}
spec:
  replicas: 4
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team1}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team2}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Wed 02:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team2}
spec:
  replicas: 9
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team2}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team2}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team2}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team3}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Thu 02:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team3}
spec:
  replicas: 12
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team3}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team3}
spec:
  replicas: 3
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team3}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team4}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Sat 02:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team4}
spec:
  replicas: 11
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team4}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team4}
spec:
  replicas: 6
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team4}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team5}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Mon 05:00-09:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team5}
spec:
  replicas: 11
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team5}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team5}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team5}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team6}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Tue 05:00-09:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team6}
spec:
  replicas: 6
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team6}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team6}
spec:
  replicas: 7
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team6}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team7}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Wed 05:00-09:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team7}
spec:
  replicas: 11
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team7}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team7}
spec:
  replicas: 7
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team7}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team8}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Thu 05:00-09:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team8}
spec:
  replicas: 11
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team8}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team8}
spec:
  replicas: 7
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team8}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team9}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['Sat 05:00-09:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team9}
spec:
  replicas: 11
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team9}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team9}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team9}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team10}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['20:00-22:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team10}
spec:
  replicas: 9
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team10}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team10}
spec:
  replicas: 11
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team10}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team11}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['00:00-02:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team11}
spec:
  replicas: 10
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team11}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team11}
spec:
  replicas: 11
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team11}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team12}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['02:00-04:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team12}
spec:
  replicas: 10
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team12}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team12}
spec:
  replicas: 3
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team12}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team13}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['04:00-06:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team13}
spec:
  replicas: 5
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team13}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team13}
spec:
  replicas: 3
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team13}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team14}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['06:00-08:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team14}
spec:
  replicas: 9
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team14}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team14}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team14}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team15}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['08:00-10:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team15}
spec:
  replicas: 9
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team15}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team15}
spec:
  replicas: 9
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team15}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team16}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['10:00-12:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team16}
spec:
  replicas: 8
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team16}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team16}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team16}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team17}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['12:00-14:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team17}
spec:
  replicas: 8
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team17}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team17}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team17}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team18}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['14:00-16:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team18}
spec:
  replicas: 5
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team18}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team18}
spec:
  replicas: 11
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team18}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: maintenance-window, namespace: team19}
spec:
  module: builtin:maintenance-window
  config:
    allow: ['16:00-18:00']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team19}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team19}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team19}
spec:
  replicas: 10
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team19}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team20}
spec:
  replicas: 6
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team20}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team20}
spec:
  replicas: 12
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team20}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team21}
spec:
  replicas: 7
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team21}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team21}
spec:
  replicas: 5
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team21}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team22}
spec:
  replicas: 7
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team22}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team22}
spec:
  replicas: 8
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team22}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team23}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team23}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team23}
spec:
  replicas: 9
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team23}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team24}
spec:
  replicas: 6
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team24}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team24}
spec:
  replicas: 7
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team24}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team25}
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 512Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team25}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team25}
spec:
  replicas: 9
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team25}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team26}
spec:
  replicas: 5
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 1500m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team26}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team26}
spec:
  replicas: 11
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team26}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team27}
spec:
  replicas: 6
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team27}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team27}
spec:
  replicas: 12
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team27}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team28}
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: '1', memory: 1Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team28}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team28}
spec:
  replicas: 6
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team28}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: team29}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 250m, memory: 2Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: team29}
spec:
  selector:
    matchLabels: {app: api}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: team29}
spec:
  replicas: 7
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: app
        image: app
        resources:
          requests: {cpu: 500m, memory: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker, namespace: team29}
spec:
  selector:
    matchLabels: {app: worker}
  maxUnavailable: 1
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: it}
spec:
  start: '2026-01-14T00:00:00Z'
  duration: 480h
  spotLifetime: Never
  events:
  - {after: 34h, upgrade: default}
