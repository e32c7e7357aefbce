# A week for the `busy` workload: consolidation is on, a load comes and goes daily, and every node is upgraded.
apiVersion: tenon.dev/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b, us-east-1c]}
  disruption: {consolidateAfter: 5m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: daytime}
spec:
  replicas: 0
  selector: {matchLabels: {app: daytime}}
  template:
    metadata: {labels: {app: daytime}}
    spec:
      containers: [{name: app, image: app, resources: {requests: {cpu: "1", memory: 2Gi}}}]
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: week}
spec:
  duration: 168h
  events:
    - {schedule: "0 8 * * *", scale: default/daytime, replicas: 3000}
    - {schedule: "0 20 * * *", scale: default/daytime, replicas: 0}
    - {after: 34h, upgrade: default}
