# A fixed-size pool tops itself up with types that the platform allows.
# At 2026-01-14T12:00:00Z: {"launched": ["m6i.large", "m6i.large", "m6i.large"]}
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
        values: [t3.large, m5.large, m6i.large]
      - key: topology.kubernetes.io/zone
        operator: In
        values: [us-east-1a, us-east-1b, us-east-1c]
  disruption:
    consolidateAfter: Never
    budgets:
    - {nodes: 100%}
  replicas: 3
---
apiVersion: tenon.dev/v1
kind: PlatformPolicy
metadata: {name: instance-filter}
spec:
  module: builtin:instance-filter
  config:
    deny: [t*]
    minGeneration: 6
