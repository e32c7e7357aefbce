apiVersion: v1
items:
- apiVersion: tenon.dev/v1
  kind: DisruptionPause
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: sale
    resourceVersion: "283"
    uid: 712a40db-9a78-41ba-aab3-702072ba90db
  spec:
    until: "2026-01-01T00:00:00Z"
- apiVersion: tenon.dev/v1
  kind: EC2NodeClass
  metadata:
    creationTimestamp: "2026-12-25T13:04:33Z"
    generation: 2
    name: default
    resourceVersion: "296"
    uid: c1fb7c26-efbd-4a39-a4bb-f16ea0ea8c80
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
    kubelet:
      maxPods: 29
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
    tags:
      team: shop
    userData: echo hello
  status:
    amis:
    - architecture: amd64
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:38.354760554Z"
      message: ""
      observedGeneration: 2
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-25T13:04:38.354767086Z"
      message: ""
      observedGeneration: 2
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-25T13:04:38.354767968Z"
      message: ""
      observedGeneration: 2
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-25T13:04:38.354768809Z"
      message: ""
      observedGeneration: 2
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-25T13:04:38.354769481Z"
      message: ""
      observedGeneration: 2
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-25T13:04:38.354770202Z"
      message: ""
      observedGeneration: 2
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-25T13:04:38.354771144Z"
      message: ""
      observedGeneration: 2
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-25T13:04:38.354771625Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    securityGroups:
    - id: sg-1b63d1ed6befb9ba5
      name: nodes
    subnets:
    - id: subnet-044447c98da59896a
      zone: us-east-1a
    - id: subnet-38b2819cc384d89aa
      zone: us-east-1a
    - id: subnet-9b2ad09a4c1735284
      zone: us-east-1b
- apiVersion: tenon.dev/v1
  kind: FargateNodeClass
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: serverless
    resourceVersion: "321"
    uid: 7ddee7a8-da56-4bb4-beb2-b983b2cbd11b
  spec:
    namespaces:
    - batch
    podExecutionRoleARN: arn:aws:iam::123456789012:role/pods
    subnetSelectorTerms:
    - tags:
        cluster: shop
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:38.221067552Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-25T13:04:38.221074325Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-25T13:04:40.402399253Z"
      message: ""
      observedGeneration: 1
      reason: FargateProfileReady
      status: "True"
      type: FargateProfileReady
    - lastTransitionTime: "2026-12-25T13:04:40.40240291Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    fargateProfile: tenon-serverless-2722bd41f891
    subnets:
    - id: subnet-044447c98da59896a
      zone: us-east-1a
    - id: subnet-38b2819cc384d89aa
      zone: us-east-1a
    - id: subnet-9b2ad09a4c1735284
      zone: us-east-1b
- apiVersion: tenon.dev/v1
  kind: Headroom
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: spare
    namespace: default
    resourceVersion: "284"
    uid: 2f487ce0-8b89-457f-ba5c-8c095e1ab3d5
  spec:
    replicas: 1
    requests:
      cpu: 100m
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-25T13:04:39Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: default
    name: default-fls9wzyy
    resourceVersion: "465"
    uid: 6097bbd0-269a-4716-a041-328278f728cd
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6903Mi
      pods: "29"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7577Mi
      pods: "29"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.202
    seats: []
    startupTaints: []
    taints: []
    template: 2763d5333e315d60
    token: f70301bf371e1fd5d378ad1eba950745
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:39.506368272Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-25T13:04:40.357139226Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-25T13:04:40.966016145Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-25T13:04:40.966016145Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    held:
      by: 'TeamPolicy default/rules: outside the maintenance window 02:00-03:00 (UTC)'
      reason: Underutilized
      until: "2026-12-26T02:00:00Z"
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    nodeName: i-75a2cc716d0c9745f
    providerID: aws:///us-east-1a/i-75a2cc716d0c9745f
    securityGroupIDs:
    - sg-1b63d1ed6befb9ba5
    subnetID: subnet-38b2819cc384d89aa
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-25T13:04:41Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: default
    name: default-h66ljt65
    resourceVersion: "466"
    uid: 33ca22e7-5bab-4f6c-b60d-29e96e4d5dc6
  spec:
    allocatable:
      cpu: 3920m
      ephemeral-storage: 17Gi
      memory: 14162Mi
      pods: "29"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "4"
      ephemeral-storage: 20Gi
      memory: 15155Mi
      pods: "29"
    capacityType: on-demand
    instanceTypes:
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.xlarge
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1b
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "4"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "16384"
      karpenter.k8s.aws/instance-network-bandwidth: "1250"
      karpenter.k8s.aws/instance-size: xlarge
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.xlarge
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1b
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1b
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.394
    seats:
    - count: 1
      shape: 043a1475a2e28813
    - count: 1
      shape: 74072f73921b2a20
    startupTaints: []
    taints: []
    template: 2763d5333e315d60
    token: 66e8a654ad83a0c9cec65c7af1d0f35a
    tokenSharedWith: 0
    zone: us-east-1b
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:41.280618318Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-25T13:04:41.397787255Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-25T13:04:42.396097109Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-25T13:04:42.396097109Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    held:
      by: 'TeamPolicy default/rules: outside the maintenance window 02:00-03:00 (UTC)'
      reason: Underutilized
      until: "2026-12-26T02:00:00Z"
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.xlarge
    nodeName: i-6c2297961ec78f94a
    providerID: aws:///us-east-1b/i-6c2297961ec78f94a
    securityGroupIDs:
    - sg-1b63d1ed6befb9ba5
    subnetID: subnet-9b2ad09a4c1735284
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-25T13:04:41Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: default
    name: default-jah1r7lj
    resourceVersion: "413"
    uid: 01d712d7-624c-41e7-807c-fe2c48b358e8
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6698Mi
      pods: "29"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7372Mi
      pods: "29"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.202
    seats:
    - count: 1
      shape: 74072f73921b2a20
    startupTaints: []
    taints: []
    template: 2763d5333e315d60
    token: 2bfd6071a7666f405df7c8adc3a51abf
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:41.307488526Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-25T13:04:41.887634241Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-25T13:04:42.396097109Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-25T13:04:42.396097109Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    nodeName: i-115cca54a0553932c
    providerID: aws:///us-east-1a/i-115cca54a0553932c
    securityGroupIDs:
    - sg-1b63d1ed6befb9ba5
    subnetID: subnet-38b2819cc384d89aa
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-25T13:04:39Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: rack
    name: rack-8tr4fmbc
    resourceVersion: "346"
    uid: 6812aba4-1b11-4f58-bd50-f8fd597ec218
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6903Mi
      pods: "29"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7577Mi
      pods: "29"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: rack
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      tenon.dev/nodepool: rack
      tenon.dev/outpost: op-0123456789abcdef0
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: OutpostNodeClass
      name: rack
    nodePool: rack
    pricePerHour: 0.01
    seats: []
    startupTaints: []
    taints:
    - effect: NoSchedule
      key: edge
    template: caafbe2233b8031a
    token: 177b3a50eb2a142384bd5a41ab1bdba8
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:39.457694924Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-25T13:04:39.778758827Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-25T13:04:40.927053261Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-25T13:04:40.927053261Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    nodeName: i-17cc4131d67cdbf49
    providerID: aws:///us-east-1a/i-17cc4131d67cdbf49
    securityGroupIDs:
    - sg-1b63d1ed6befb9ba5
    subnetID: subnet-66ac6e2cb75ff7afb
- apiVersion: tenon.dev/v1
  kind: NodeDeadline
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: fix
    resourceVersion: "298"
    uid: 766aa24a-1d59-4b9d-8167-c187a397c6a5
  spec:
    deadline: "2030-01-01T00:00:00Z"
    message: ""
    mode: Audit
    nodeSelector: {}
    overridePodDisruptionBudgets: false
    pace: 5%
  status:
    namespaces: []
    nodes: 0
    pods: 0
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: default
    resourceVersion: "468"
    uid: 59cf697c-3f18-4abd-8c10-7ba3cac2f827
  spec:
    disruption:
      budgets:
      - duration: 1h
        nodes: "0"
        reasons:
        - Expired
        schedule: 0 9 * * *
        timeZone: Europe/Paris
      - nodes: 50%
      consolidateAfter: 0s
      maxHold: 48h
    limits:
      cpu: 100
    template:
      metadata:
        labels:
          team: shop
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: EC2NodeClass
          name: default
        requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values:
          - m5.large
          - m5.xlarge
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - us-east-1a
          - us-east-1b
          - us-east-1c
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:39.402398633Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    nodes: 3
    resources:
      aws.amazon.com/neuron: "0"
      cpu: "8"
      memory: 29489Mi
      nvidia.com/gpu: "0"
      pods: "87"
    rollout:
      held: 0
      moving: 0
      remaining: 0
      staged: 0
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: rack
    resourceVersion: "369"
    uid: 8c41573f-0c14-4e73-8659-c7e8349666a1
  spec:
    disruption:
      consolidateAfter: Never
    replicas: 1
    template:
      metadata:
        annotations: {}
        labels: {}
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: OutpostNodeClass
          name: rack
        taints:
        - effect: NoSchedule
          key: edge
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:39.388563464Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    nodes: 1
    resources:
      aws.amazon.com/neuron: "0"
      cpu: "2"
      memory: 7372Mi
      nvidia.com/gpu: "0"
      pods: "29"
    rollout:
      held: 0
      moving: 0
      remaining: 0
      staged: 0
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: serverless
    resourceVersion: "370"
    uid: 9ff2e039-f0ea-4bb2-afa9-7efaf1034006
  spec:
    disruption:
      consolidateAfter: Never
    template:
      metadata:
        annotations: {}
        labels: {}
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: FargateNodeClass
          name: serverless
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:41.251763011Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    nodes: 0
    resources: {}
    rollout:
      held: 0
      moving: 0
      remaining: 0
      staged: 0
- apiVersion: tenon.dev/v1
  kind: OutpostNodeClass
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: rack
    resourceVersion: "301"
    uid: 88e3b107-fa56-44bb-a8a0-71b780fad6b1
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
    outpostARN: arn:aws:outposts:us-east-1:123456789012:outpost/op-0123456789abcdef0
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
  status:
    amis:
    - architecture: amd64
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:38.39041929Z"
      message: ""
      observedGeneration: 1
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-25T13:04:38.390426544Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-25T13:04:38.390427816Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-25T13:04:38.390428598Z"
      message: ""
      observedGeneration: 1
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-25T13:04:38.390429529Z"
      message: ""
      observedGeneration: 1
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-25T13:04:38.390430231Z"
      message: ""
      observedGeneration: 1
      reason: SlotsReady
      status: "True"
      type: SlotsReady
    - lastTransitionTime: "2026-12-25T13:04:38.390431083Z"
      message: ""
      observedGeneration: 1
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-25T13:04:38.390432154Z"
      message: ""
      observedGeneration: 1
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-25T13:04:38.390432675Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    securityGroups:
    - id: sg-1b63d1ed6befb9ba5
      name: nodes
    slots:
      m5.large: 2
    subnets:
    - id: subnet-66ac6e2cb75ff7afb
      zone: us-east-1a
- apiVersion: tenon.dev/v1
  kind: PlatformPolicy
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: fees
    resourceVersion: "290"
    uid: 817571a2-c3f3-4ecf-a052-98f4ddb1cd44
  spec:
    config:
      feePerNodeHour: 0.01
    module: builtin:pricing
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:37.983816232Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T13:04:37.983823906Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    live:
      config: '{"feePerNodeHour":0.01}'
      digest: sha256:581899c291d6db2b9ea8d9721e31a6affb33177d04fc7239768d3535b74666ae
      hooks:
      - pricing
      module: builtin:pricing
      name: pricing
      version: 0.1.0
- apiVersion: tenon.dev/v1
  kind: TeamPolicy
  metadata:
    creationTimestamp: "2026-12-25T13:04:37Z"
    generation: 1
    name: rules
    namespace: default
    resourceVersion: "291"
    uid: f4e28525-e6e2-42d7-a9a1-b78d0c42ee7d
  spec:
    config:
      allow:
      - 02:00-03:00
    module: builtin:maintenance-window
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T13:04:37.982691846Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T13:04:37.982705472Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    live:
      config: '{"allow":["02:00-03:00"]}'
      digest: sha256:eef997c870d07151b08f46ef06006db550d6eac3debf7b8b14d8e9e0e77082a1
      hooks:
      - maintenance
      module: builtin:maintenance-window
      name: maintenance-window
      version: 0.1.0
kind: List
metadata:
  resourceVersion: ""
