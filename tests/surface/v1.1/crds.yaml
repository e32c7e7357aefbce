---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepools.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: NodePool
    plural: nodepools
    shortNames:
    - tnp
    singular: nodepool
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.nodeClassRef.name
      name: Class
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.rollout.remaining
      name: Outdated
      type: integer
    - jsonPath: .status.rollout.held
      name: Held
      type: integer
    - jsonPath: .status.rollout.phase
      name: Rollout
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A set of nodes that Tenon may launch, and the rules for disrupting them.
        properties:
          spec:
            description: A set of nodes that Tenon may launch, and the rules for disrupting them.
            properties:
              disruption:
                properties:
                  budgets:
                    description: >-
                      The smallest active budget for a reason applies. The default is 10% at all
                      times.
                    items:
                      properties:
                        duration:
                          nullable: true
                          pattern: ^(([0-9]+(s|m|h))+|Never)$
                          type: string
                        nodes:
                          description: >-
                            How many nodes may be disrupted at once. A percentage is rounded up. The
                            default is 10%.
                          nullable: true
                          pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                          x-kubernetes-int-or-string: true
                        reasons:
                          description: All reasons if absent.
                          items:
                            enum:
                            - Empty
                            - Underutilized
                            - Drifted
                            - Expired
                            type: string
                          nullable: true
                          type: array
                        schedule:
                          description: Five-field cron for when the budget becomes active. It needs a duration.
                          nullable: true
                          type: string
                        timeZone:
                          description: The IANA time zone of the schedule. The default is UTC.
                          nullable: true
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: give both a schedule and a duration, or neither
                        rule: has(self.schedule) == has(self.duration)
                      - message: timeZone needs a schedule
                        rule: has(self.schedule) || !has(self.timeZone)
                      - message: the duration must be above zero; write one such as 8h
                        rule: "!has(self.duration) || self.duration != 'Never' && duration(self.duration) > duration('0s')"
                    maxItems: 50
                    nullable: true
                    type: array
                  canary:
                    description: How a new image or template proves itself before it replaces the pool's nodes.
                    nullable: true
                    properties:
                      after:
                        description: The name of a NodePool whose rollout must finish before this one's begins.
                        nullable: true
                        type: string
                      nodes:
                        description: >-
                          How many nodes get it first. The default is 1. With 0, a rollout never stops by
                          itself.
                        format: int64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      readyTimeout:
                        description: How long a new node, or a pod on one, may fail to be Ready. The default is 10m.
                        nullable: true
                        pattern: ^(([0-9]+(s|m|h))+|Never)$
                        type: string
                      soak:
                        description: How long they and their pods must stay healthy. The default is 10m.
                        nullable: true
                        pattern: ^(([0-9]+(s|m|h))+|Never)$
                        type: string
                    type: object
                  consolidateAfter:
                    description: >-
                      How long a node must be quiet before it is consolidated. The default is 0s;
                      Never also keeps empty nodes.
                    nullable: true
                    pattern: ^(([0-9]+(s|m|h))+|Never)$
                    type: string
                  consolidationPolicy:
                    description: The default is WhenEmptyOrUnderutilized.
                    enum:
                    - WhenEmpty
                    - WhenEmptyOrUnderutilized
                    - Balanced
                    - null
                    nullable: true
                    type: string
                  drainWhenFull:
                    description: |-
                      Whether a drifted or expired node may be drained before its replacement exists, when only its own slot or
                      its share of a limit would make room for that. Its pods are then down until the replacement is up.
                    type: boolean
                  evictionCost:
                    description: |-
                      What one eviction is worth, in dollars. A consolidation must repay that for each pod that it moves. With 0, it
                      also does not wait for nodes to empty by themselves. The default is 0.05.
                    exclusiveMaximum: true
                    maximum: 1000000.0
                    minimum: 0.0
                    not:
                      maxLength: 0
                      maximum: 0.0
                      minLength: 1
                      minimum: 1.0
                    pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                    x-kubernetes-preserve-unknown-fields: true
                  interruptionCost:
                    description: |-
                      The same for a pod whose spot node is taken back. With 0, Tenon ignores that risk, and rebalance
                      recommendations. The default is the evictionCost.
                    exclusiveMaximum: true
                    maximum: 1000000.0
                    minimum: 0.0
                    not:
                      maxLength: 0
                      maximum: 0.0
                      minLength: 1
                      minimum: 1.0
                    pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                    x-kubernetes-preserve-unknown-fields: true
                  maxHold:
                    description: How long teams may hold back a drifted or expired node. The default is 336h.
                    nullable: true
                    pattern: ^(([0-9]+(s|m|h))+|Never)$
                    type: string
                  maxStaged:
                    description: |-
                      How many nodes may be closed and waiting for their pods' windows. By default, 10% may wait with no known end,
                      and any number for windows that will come.
                    nullable: true
                    pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                    x-kubernetes-int-or-string: true
                  minSavings:
                    description: >-
                      The least that a consolidation must save, of the removed nodes' price. The
                      default is 10%.
                    nullable: true
                    pattern: ^[0-9]+(\.[0-9]+)?%$
                    type: string
                  steering:
                    description: |-
                      Whether deletion costs and soft taints steer scale-downs and new pods, so that nodes empty without evictions.
                      The default is true.
                    nullable: true
                    type: boolean
                type: object
              handover:
                description: >-
                  Takes over the nodes of one of Karpenter's pools, by replacing them as if they
                  had drifted.
                nullable: true
                properties:
                  from:
                    description: The name of Karpenter's pool. Nothing happens until its limit on cpu is 0.
                    type: string
                  paused:
                    default: false
                    description: While true, the nodes that are left are open to pods, and Karpenter's alone.
                    type: boolean
                required:
                - from
                type: object
              headroom:
                description: Room that is kept free on the pool's nodes.
                nullable: true
                properties:
                  replicas:
                    description: How many pods there is to be room for.
                    format: int64
                    maximum: 10000.0
                    minimum: 0.0
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What each of them requests.
                    type: object
                required:
                - replicas
                - requests
                type: object
              limits:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: >-
                  Hard limits on the capacity of all the pool's nodes, by resource, and on their
                  number, as `nodes`.
                type: object
              maxPremium:
                description: The most that preferences may add to a node's price. Unlimited if absent.
                nullable: true
                pattern: ^[0-9]+(\.[0-9]+)?%$
                type: string
              replicas:
                description: >-
                  A fixed number of nodes, whatever the pods need. Such a pool is never
                  consolidated.
                format: int64
                maximum: 10000.0
                minimum: 0.0
                nullable: true
                type: integer
              template:
                properties:
                  metadata:
                    default:
                      annotations: {}
                      labels: {}
                    description: Given to every node. The labels also act as requirements.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                        x-kubernetes-validations:
                        - message: Tenon sets the label kubernetes.io/hostname; remove it
                          rule: "!('kubernetes.io/hostname' in self)"
                        - message: Tenon sets the label tenon.dev/nodepool; remove it
                          rule: "!('tenon.dev/nodepool' in self)"
                        - message: Tenon sets the label karpenter.sh/nodepool; remove it
                          rule: "!('karpenter.sh/nodepool' in self)"
                    type: object
                  spec:
                    properties:
                      expireAfter:
                        description: How long a node may live. The default is 720h.
                        nullable: true
                        pattern: ^(([0-9]+(s|m|h))+|Never)$
                        type: string
                      nodeClassRef:
                        properties:
                          group:
                            description: tenon.dev, or karpenter.k8s.aws. Either names Tenon's class in a cluster.
                            nullable: true
                            type: string
                          kind:
                            description: Picks the launcher.
                            enum:
                            - EC2NodeClass
                            - OutpostNodeClass
                            - FargateNodeClass
                            type: string
                          name:
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      requirements:
                        description: >-
                          All must hold for an offering. A well-known label that is not mentioned is
                          unconstrained.
                        items:
                          description: A condition on one label.
                          properties:
                            key:
                              type: string
                            minValues:
                              description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                              format: int64
                              maximum: 50.0
                              minimum: 1.0
                              nullable: true
                              type: integer
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              - Gt
                              - Lt
                              - Gte
                              - Lte
                              type: string
                            values:
                              description: >-
                                At least one for In and NotIn, one whole number for a comparison, and otherwise
                                none.
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: Tenon sets this label itself; remove the requirement
                            rule: "!(self.key in ['kubernetes.io/hostname', 'tenon.dev/nodepool', 'karpenter.sh/nodepool'])"
                          - message: no offering has this label; correct the key, or remove the requirement
                            rule: "!(self.key.startsWith('karpenter.k8s.aws/') || self.key.startsWith('karpenter.sh/') || self.key.startsWith('topology.k8s.aws/')) || self.operator in ['NotIn', 'DoesNotExist'] || self.key in ['karpenter.k8s.aws/instance-category', 'karpenter.k8s.aws/instance-generation', 'karpenter.k8s.aws/instance-family', 'karpenter.k8s.aws/instance-size', 'karpenter.k8s.aws/instance-cpu', 'karpenter.k8s.aws/instance-cpu-manufacturer', 'karpenter.k8s.aws/instance-memory', 'karpenter.k8s.aws/instance-ebs-bandwidth', 'karpenter.k8s.aws/instance-network-bandwidth', 'karpenter.k8s.aws/instance-local-nvme', 'karpenter.k8s.aws/instance-gpu-name', 'karpenter.k8s.aws/instance-gpu-manufacturer', 'karpenter.k8s.aws/instance-gpu-count', 'karpenter.k8s.aws/instance-gpu-memory', 'karpenter.k8s.aws/instance-accelerator-name', 'karpenter.k8s.aws/instance-accelerator-manufacturer', 'karpenter.k8s.aws/instance-accelerator-count', 'karpenter.k8s.aws/instance-hypervisor', 'karpenter.k8s.aws/instance-capability-flex', 'karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz', 'karpenter.k8s.aws/instance-encryption-in-transit-supported', 'karpenter.k8s.aws/nitro-sandbox', 'karpenter.k8s.aws/instance-tenancy', 'topology.k8s.aws/zone-id', 'karpenter.k8s.aws/placement-group-id', 'karpenter.k8s.aws/capacity-reservation-id', 'karpenter.k8s.aws/capacity-reservation-type', 'karpenter.k8s.aws/capacity-reservation-interruptible', 'karpenter.sh/capacity-type', 'karpenter.k8s.aws/placement-group-partition']"
                          - message: >-
                              a value of karpenter.sh/capacity-type is unknown; use on-demand or spot or
                              reserved
                            rule: >-
                              self.key != 'karpenter.sh/capacity-type' || !has(self.values) ||
                              (size(self.values) <= 0 || self.values[0] in ['on-demand', 'spot', 'reserved']) &&
                              (size(self.values) <= 1 || self.values[1] in ['on-demand', 'spot', 'reserved']) &&
                              (size(self.values) <= 2 || self.values[2] in ['on-demand', 'spot', 'reserved']) &&
                              (size(self.values) <= 3 || self.values[3] in ['on-demand', 'spot', 'reserved'])
                          - message: a value of kubernetes.io/arch is unknown; use amd64 or arm64
                            rule: >-
                              self.key != 'kubernetes.io/arch' || !has(self.values) || (size(self.values) <=
                              0 || self.values[0] in ['amd64', 'arm64']) && (size(self.values) <= 1 ||
                              self.values[1] in ['amd64', 'arm64']) && (size(self.values) <= 2 || self.values[2] in
                              ['amd64', 'arm64']) && (size(self.values) <= 3 || self.values[3] in ['amd64',
                              'arm64'])
                          - message: minValues is more than the values listed; lower it or list more
                            rule: "!has(self.minValues) || self.operator != 'In' || !has(self.values) || self.minValues <= size(self.values)"
                          - message: the operator In needs at least one value
                            rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                          - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                            rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                          - message: a comparison needs one whole number; write values such as ["4"]
                            rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                        maxItems: 100
                        type: array
                      startupTaints:
                        description: >-
                          Pods need not tolerate these. Something else must remove them before the node
                          is initialised.
                        items:
                          properties:
                            effect:
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              type: string
                            timeAdded:
                              nullable: true
                              type: string
                            value:
                              nullable: true
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        type: array
                      taints:
                        description: Pods must tolerate these.
                        items:
                          properties:
                            effect:
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              type: string
                            timeAdded:
                              nullable: true
                              type: string
                            value:
                              nullable: true
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        type: array
                      terminationGracePeriod:
                        description: >-
                          How long a drain may last before pods are deleted regardless of PDBs and
                          do-not-disrupt.
                        nullable: true
                        pattern: ^(([0-9]+(s|m|h))+|Never)$
                        type: string
                    required:
                    - nodeClassRef
                    type: object
                required:
                - spec
                type: object
              weight:
                description: >-
                  A pod goes to the pool of highest weight that can take it. Among equal weights,
                  price decides.
                format: int64
                maximum: 100.0
                minimum: 1.0
                nullable: true
                type: integer
            required:
            - template
            type: object
            x-kubernetes-validations:
            - message: Fargate has no nodes without pods; remove replicas
              rule: "!has(self.replicas) || self.template.spec.nodeClassRef.kind != 'FargateNodeClass'"
            - message: a pool with replicas may limit only nodes
              rule: "!has(self.replicas) || !has(self.limits) || size(self.limits) == ('nodes' in self.limits ? 1 : 0)"
          status:
            nullable: true
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              nodes:
                default: 0
                description: Launched and in flight.
                format: int64
                minimum: 0.0
                type: integer
              resources:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: The capacity of those nodes.
                type: object
              rollout:
                default:
                  held: 0
                  moving: 0
                  remaining: 0
                  staged: 0
                description: The progress of replacing the pool's drifted and expired nodes.
                properties:
                  held:
                    default: 0
                    description: The ones that a budget, a PodDisruptionBudget, an annotation or a policy holds.
                    format: int64
                    minimum: 0.0
                    type: integer
                  moving:
                    default: 0
                    description: Of those, the ones whose pods are being moved.
                    format: int64
                    minimum: 0.0
                    type: integer
                  phase:
                    description: "While a new image or template is rolled out: Waiting, Canary, Soaking, Rolling, Paused or Stopped."
                    nullable: true
                    type: string
                  remaining:
                    default: 0
                    description: The nodes that are still to be replaced.
                    format: int64
                    minimum: 0.0
                    type: integer
                  soakUntil:
                    description: When the canary will have proved itself.
                    format: date-time
                    nullable: true
                    type: string
                  staged:
                    default: 0
                    description: The ones that are closed, and wait for their remaining pods' windows.
                    format: int64
                    minimum: 0.0
                    type: integer
                type: object
            type: object
        required:
        - spec
        title: NodePool
        type: object
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.nodes
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ec2nodeclasses.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: EC2NodeClass
    plural: ec2nodeclasses
    shortNames:
    - tec2
    singular: ec2nodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: How nodes are set up on EC2.
        properties:
          spec:
            description: How nodes are set up on EC2.
            properties:
              amiFamily:
                description: Taken from an alias if absent.
                enum:
                - AL2
                - AL2023
                - Bottlerocket
                - Windows2019
                - Windows2022
                - Windows2025
                - Custom
                - null
                nullable: true
                type: string
              amiSelectorTerms:
                items:
                  properties:
                    alias:
                      nullable: true
                      type: string
                    id:
                      nullable: true
                      type: string
                    minAge:
                      description: An image is taken only once it is this old, such as 168h.
                      nullable: true
                      pattern: ^(([0-9]+(s|m|h))+|Never)$
                      type: string
                    name:
                      nullable: true
                      type: string
                    owner:
                      nullable: true
                      type: string
                    ssmParameter:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              associatePublicIPAddress:
                nullable: true
                type: boolean
              blockDeviceMappings:
                items:
                  properties:
                    deviceName:
                      nullable: true
                      type: string
                    ebs:
                      nullable: true
                      properties:
                        deleteOnTermination:
                          nullable: true
                          type: boolean
                        encrypted:
                          nullable: true
                          type: boolean
                        iops:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        kmsKeyID:
                          nullable: true
                          type: string
                        snapshotID:
                          nullable: true
                          type: string
                        throughput:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        volumeInitializationRate:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        volumeSize:
                          nullable: true
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        volumeType:
                          nullable: true
                          type: string
                      type: object
                    rootVolume:
                      nullable: true
                      type: boolean
                  type: object
                type: array
              capacityReservationSelectorTerms:
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    instanceMatchCriteria:
                      nullable: true
                      type: string
                    ownerID:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              connectionTracking:
                nullable: true
                properties:
                  tcpEstablishedTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  udpStreamTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  udpTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              context:
                nullable: true
                type: string
              cpuOptions:
                nullable: true
                properties:
                  nestedVirtualization:
                    nullable: true
                    type: string
                type: object
              detailedMonitoring:
                nullable: true
                type: boolean
              gpuSharing:
                description: Lets several pods use one NVIDIA card, each by a request for nvidia.com/gpu.
                nullable: true
                properties:
                  mig:
                    description: Splits each A100, H100, H200, B200 or B300 in hardware. Other cards stay whole.
                    nullable: true
                    properties:
                      partitions:
                        description: "Into how many equal parts a card is split: 2, 3 or 7."
                        format: int64
                        minimum: 0.0
                        type: integer
                        x-kubernetes-validations:
                        - message: write 2, 3 or 7
                          rule: self in [2, 3, 7]
                    required:
                    - partitions
                    type: object
                  timeSlicing:
                    description: Pods take turns on a card, and nothing keeps their memory apart.
                    nullable: true
                    properties:
                      replicas:
                        description: How many pods share a card, or a partition of one.
                        format: int64
                        maximum: 256.0
                        minimum: 2.0
                        type: integer
                    required:
                    - replicas
                    type: object
                type: object
              instanceProfile:
                nullable: true
                type: string
              instanceStorePolicy:
                description: RAID0 makes local disks the pods' ephemeral storage.
                enum:
                - RAID0
                - null
                nullable: true
                type: string
              ipPrefixCount:
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              kubelet:
                properties:
                  clusterDNS:
                    items:
                      type: string
                    nullable: true
                    type: array
                  cpuCFSQuota:
                    nullable: true
                    type: boolean
                  evictionHard:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: write memory.available as a quantity or a percentage, such as 500Mi or 5%
                      rule: "!('memory.available' in self) || self['memory.available'].matches('^[\\\\s0-9.eE+-]+([a-zA-Z]|[KMGTPE]i|%)?\\\\s*$')"
                    - message: write nodefs.available as a quantity or a percentage, such as 500Mi or 5%
                      rule: "!('nodefs.available' in self) || self['nodefs.available'].matches('^[\\\\s0-9.eE+-]+([a-zA-Z]|[KMGTPE]i|%)?\\\\s*$')"
                  evictionMaxPodGracePeriod:
                    format: int32
                    nullable: true
                    type: integer
                  evictionSoft:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                  evictionSoftGracePeriod:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                  imageGCHighThresholdPercent:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  imageGCLowThresholdPercent:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  kubeReserved:
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    nullable: true
                    type: object
                  maxPods:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  podsPerCore:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  systemReserved:
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    nullable: true
                    type: object
                type: object
              metadataOptions:
                nullable: true
                properties:
                  httpEndpoint:
                    nullable: true
                    type: string
                  httpProtocolIPv6:
                    nullable: true
                    type: string
                  httpPutResponseHopLimit:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  httpTokens:
                    nullable: true
                    type: string
                type: object
              networkInterfaces:
                items:
                  properties:
                    deviceIndex:
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                    interfaceType:
                      description: interface, or efa-only for an EFA device that takes no address.
                      nullable: true
                      type: string
                    networkCardIndex:
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                  type: object
                type: array
              placementGroupSelector:
                nullable: true
                properties:
                  id:
                    nullable: true
                    type: string
                  name:
                    nullable: true
                    type: string
                  tags:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                type: object
              rates:
                description: >-
                  What volumes and public addresses cost. The defaults are the prices of
                  us-east-1.
                nullable: true
                properties:
                  gibPerMonth:
                    additionalProperties:
                      exclusiveMaximum: true
                      maximum: 1000000.0
                      minimum: 0.0
                      not:
                        maxLength: 0
                        maximum: 0.0
                        minLength: 1
                        minimum: 1.0
                      pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: Dollars a month for a GiB, by volume type.
                    type: object
                  iopsPerMonth:
                    additionalProperties:
                      exclusiveMaximum: true
                      maximum: 1000000.0
                      minimum: 0.0
                      not:
                        maxLength: 0
                        maximum: 0.0
                        minLength: 1
                        minimum: 1.0
                      pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                      x-kubernetes-preserve-unknown-fields: true
                    description: >-
                      Dollars a month for one provisioned IOPS, by volume type. The first 3,000 of
                      gp3 are free.
                    type: object
                  publicIPv4PerHour:
                    description: Dollars an hour for a public IPv4 address.
                    exclusiveMaximum: true
                    maximum: 1000000.0
                    minimum: 0.0
                    not:
                      maxLength: 0
                      maximum: 0.0
                      minLength: 1
                      minimum: 1.0
                    pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                    x-kubernetes-preserve-unknown-fields: true
                  throughputPerMonth:
                    description: Dollars a month for each MiB/s of a gp3 volume beyond 125.
                    exclusiveMaximum: true
                    maximum: 1000000.0
                    minimum: 0.0
                    not:
                      maxLength: 0
                      maximum: 0.0
                      minLength: 1
                      minimum: 1.0
                    pattern: ^([0-9]{1,6}(\.[0-9]*)?|\.[0-9]+)$
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              reservedENIs:
                description: "Interfaces that give pods no addresses: one for custom networking, and one for pods' security groups."
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              role:
                description: The nodes' IAM role. Give this or instanceProfile.
                nullable: true
                type: string
              securityGroupSelectorTerms:
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    name:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              subnetSelectorTerms:
                description: Terms are alternatives; within a term, everything must match.
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    name:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              tags:
                additionalProperties:
                  type: string
                type: object
              userData:
                nullable: true
                type: string
              vmMemoryOverheadPercent:
                description: >-
                  The share of memory that plans expect a node to lack, until one reports its
                  own. The default is 0.075.
                format: double
                maximum: 0.9
                minimum: 0.0
                nullable: true
                type: number
            type: object
          status:
            nullable: true
            properties:
              amis:
                items:
                  properties:
                    architecture:
                      description: amd64 or arm64.
                      type: string
                    createdAt:
                      description: An RFC 3339 time, such as 2026-01-14T12:00:00Z.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    rootDevice:
                      nullable: true
                      type: string
                    variant:
                      description: "For an alias's images: the hardware that it has drivers for."
                      enum:
                      - standard
                      - nvidia
                      - neuron
                      - null
                      nullable: true
                      type: string
                  required:
                  - architecture
                  - id
                  type: object
                type: array
              capacityReservations:
                items:
                  properties:
                    available:
                      default: 0
                      description: Those that are free.
                      format: int64
                      minimum: 0.0
                      type: integer
                    capacityBlock:
                      type: boolean
                    dedicated:
                      type: boolean
                    drainAt:
                      description: When its nodes are drained, if EC2 ends their instances with it.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    instanceType:
                      type: string
                    interruptible:
                      type: boolean
                    slots:
                      description: The instances that are free, and those that are Tenon's.
                      format: int64
                      minimum: 0.0
                      type: integer
                    zone:
                      type: string
                  required:
                  - id
                  - instanceType
                  - slots
                  - zone
                  type: object
                type: array
              cluster:
                description: What nodes are told of the cluster.
                nullable: true
                properties:
                  certificateAuthority:
                    default: ""
                    description: In base64.
                    type: string
                  endpoint:
                    default: ""
                    type: string
                  localID:
                    description: For a cluster whose control plane is on an Outpost.
                    nullable: true
                    type: string
                  serviceCIDR:
                    default: ""
                    type: string
                type: object
              conditions:
                description: Ready, and one for each thing that it depends on.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              endedCapacityReservations:
                description: Those that have ended, and whose instances run on as on-demand ones.
                items:
                  type: string
                type: array
              fargateProfile:
                description: The Fargate profile that takes new pods.
                nullable: true
                type: string
              instanceProfile:
                nullable: true
                type: string
              placementGroup:
                nullable: true
                properties:
                  arn:
                    type: string
                  id:
                    type: string
                  strategy:
                    description: cluster, partition or spread.
                    type: string
                  zone:
                    description: "For a cluster group: the zone of its instances, if it has any."
                    nullable: true
                    type: string
                required:
                - arn
                - id
                - strategy
                type: object
              securityGroups:
                items:
                  properties:
                    id:
                      type: string
                    name:
                      default: ""
                      type: string
                  required:
                  - id
                  type: object
                type: array
              shiftedZones:
                description: The zones that a zonal shift has moved traffic away from.
                items:
                  type: string
                type: array
              slots:
                additionalProperties:
                  format: int64
                  minimum: 0.0
                  type: integer
                description: "On an Outpost: how many instances of each type Tenon may run, counting those that it does."
                type: object
              subnets:
                items:
                  properties:
                    id:
                      type: string
                    public:
                      description: Whether it gives instances a public IPv4 address.
                      type: boolean
                    zone:
                      type: string
                    zoneID:
                      nullable: true
                      type: string
                  required:
                  - id
                  - zone
                  type: object
                type: array
              unusableCapacityReservations:
                additionalProperties:
                  type: string
                description: Why each of the other reservations that the terms select cannot be used.
                type: object
            type: object
        required:
        - spec
        title: EC2NodeClass
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: outpostnodeclasses.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: OutpostNodeClass
    plural: outpostnodeclasses
    shortNames:
    - toutpost
    singular: outpostnodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: How nodes are set up on an Outpost.
        properties:
          spec:
            description: How nodes are set up on an Outpost.
            properties:
              amiFamily:
                description: Taken from an alias if absent.
                enum:
                - AL2
                - AL2023
                - Bottlerocket
                - Windows2019
                - Windows2022
                - Windows2025
                - Custom
                - null
                nullable: true
                type: string
              amiSelectorTerms:
                items:
                  properties:
                    alias:
                      nullable: true
                      type: string
                    id:
                      nullable: true
                      type: string
                    minAge:
                      description: An image is taken only once it is this old, such as 168h.
                      nullable: true
                      pattern: ^(([0-9]+(s|m|h))+|Never)$
                      type: string
                    name:
                      nullable: true
                      type: string
                    owner:
                      nullable: true
                      type: string
                    ssmParameter:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              associatePublicIPAddress:
                nullable: true
                type: boolean
              blockDeviceMappings:
                items:
                  properties:
                    deviceName:
                      nullable: true
                      type: string
                    ebs:
                      nullable: true
                      properties:
                        deleteOnTermination:
                          nullable: true
                          type: boolean
                        encrypted:
                          nullable: true
                          type: boolean
                        iops:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        kmsKeyID:
                          nullable: true
                          type: string
                        snapshotID:
                          nullable: true
                          type: string
                        throughput:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        volumeInitializationRate:
                          format: int64
                          minimum: 0.0
                          nullable: true
                          type: integer
                        volumeSize:
                          nullable: true
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        volumeType:
                          nullable: true
                          type: string
                      type: object
                    rootVolume:
                      nullable: true
                      type: boolean
                  type: object
                type: array
              capacityReservationSelectorTerms:
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    instanceMatchCriteria:
                      nullable: true
                      type: string
                    ownerID:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              connectionTracking:
                nullable: true
                properties:
                  tcpEstablishedTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  udpStreamTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  udpTimeout:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              context:
                nullable: true
                type: string
              cpuOptions:
                nullable: true
                properties:
                  nestedVirtualization:
                    nullable: true
                    type: string
                type: object
              detailedMonitoring:
                nullable: true
                type: boolean
              gpuSharing:
                description: Lets several pods use one NVIDIA card, each by a request for nvidia.com/gpu.
                nullable: true
                properties:
                  mig:
                    description: Splits each A100, H100, H200, B200 or B300 in hardware. Other cards stay whole.
                    nullable: true
                    properties:
                      partitions:
                        description: "Into how many equal parts a card is split: 2, 3 or 7."
                        format: int64
                        minimum: 0.0
                        type: integer
                        x-kubernetes-validations:
                        - message: write 2, 3 or 7
                          rule: self in [2, 3, 7]
                    required:
                    - partitions
                    type: object
                  timeSlicing:
                    description: Pods take turns on a card, and nothing keeps their memory apart.
                    nullable: true
                    properties:
                      replicas:
                        description: How many pods share a card, or a partition of one.
                        format: int64
                        maximum: 256.0
                        minimum: 2.0
                        type: integer
                    required:
                    - replicas
                    type: object
                type: object
              instanceProfile:
                nullable: true
                type: string
              instanceStorePolicy:
                description: RAID0 makes local disks the pods' ephemeral storage.
                enum:
                - RAID0
                - null
                nullable: true
                type: string
              ipPrefixCount:
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              kubelet:
                properties:
                  clusterDNS:
                    items:
                      type: string
                    nullable: true
                    type: array
                  cpuCFSQuota:
                    nullable: true
                    type: boolean
                  evictionHard:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: write memory.available as a quantity or a percentage, such as 500Mi or 5%
                      rule: "!('memory.available' in self) || self['memory.available'].matches('^[\\\\s0-9.eE+-]+([a-zA-Z]|[KMGTPE]i|%)?\\\\s*$')"
                    - message: write nodefs.available as a quantity or a percentage, such as 500Mi or 5%
                      rule: "!('nodefs.available' in self) || self['nodefs.available'].matches('^[\\\\s0-9.eE+-]+([a-zA-Z]|[KMGTPE]i|%)?\\\\s*$')"
                  evictionMaxPodGracePeriod:
                    format: int32
                    nullable: true
                    type: integer
                  evictionSoft:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                  evictionSoftGracePeriod:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                  imageGCHighThresholdPercent:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  imageGCLowThresholdPercent:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  kubeReserved:
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    nullable: true
                    type: object
                  maxPods:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  podsPerCore:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  systemReserved:
                    additionalProperties:
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    nullable: true
                    type: object
                type: object
              metadataOptions:
                nullable: true
                properties:
                  httpEndpoint:
                    nullable: true
                    type: string
                  httpProtocolIPv6:
                    nullable: true
                    type: string
                  httpPutResponseHopLimit:
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  httpTokens:
                    nullable: true
                    type: string
                type: object
              networkInterfaces:
                items:
                  properties:
                    deviceIndex:
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                    interfaceType:
                      description: interface, or efa-only for an EFA device that takes no address.
                      nullable: true
                      type: string
                    networkCardIndex:
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                  type: object
                type: array
              outpostARN:
                type: string
                x-kubernetes-validations:
                - message: this is no Outpost's ARN; write arn:aws:outposts:REGION:ACCOUNT:outpost/op-ID
                  rule: self.contains(':outpost/')
              placementGroupSelector:
                nullable: true
                properties:
                  id:
                    nullable: true
                    type: string
                  name:
                    nullable: true
                    type: string
                  tags:
                    additionalProperties:
                      type: string
                    nullable: true
                    type: object
                type: object
              pricePerHour:
                description: What one more node costs. The default is 0, as the rack is prepaid.
                format: double
                minimum: 0.0
                nullable: true
                type: number
                x-kubernetes-validations:
                - message: write less than a million dollars
                  rule: self < 1000000.0
              reservedENIs:
                description: "Interfaces that give pods no addresses: one for custom networking, and one for pods' security groups."
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              role:
                description: The nodes' IAM role. Give this or instanceProfile.
                nullable: true
                type: string
              securityGroupSelectorTerms:
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    name:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              slots:
                additionalProperties:
                  format: int64
                  minimum: 0.0
                  type: integer
                description: How many instances of each type Tenon may run. Discovered if absent.
                type: object
              subnetSelectorTerms:
                description: Terms are alternatives; within a term, everything must match.
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    name:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
              tags:
                additionalProperties:
                  type: string
                type: object
              userData:
                nullable: true
                type: string
              vmMemoryOverheadPercent:
                description: >-
                  The share of memory that plans expect a node to lack, until one reports its
                  own. The default is 0.075.
                format: double
                maximum: 0.9
                minimum: 0.0
                nullable: true
                type: number
              zone:
                description: >-
                  The zone that the Outpost is anchored to. In a cluster, its subnets' zone is
                  used.
                nullable: true
                type: string
            required:
            - outpostARN
            type: object
          status:
            nullable: true
            properties:
              amis:
                items:
                  properties:
                    architecture:
                      description: amd64 or arm64.
                      type: string
                    createdAt:
                      description: An RFC 3339 time, such as 2026-01-14T12:00:00Z.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    rootDevice:
                      nullable: true
                      type: string
                    variant:
                      description: "For an alias's images: the hardware that it has drivers for."
                      enum:
                      - standard
                      - nvidia
                      - neuron
                      - null
                      nullable: true
                      type: string
                  required:
                  - architecture
                  - id
                  type: object
                type: array
              capacityReservations:
                items:
                  properties:
                    available:
                      default: 0
                      description: Those that are free.
                      format: int64
                      minimum: 0.0
                      type: integer
                    capacityBlock:
                      type: boolean
                    dedicated:
                      type: boolean
                    drainAt:
                      description: When its nodes are drained, if EC2 ends their instances with it.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    instanceType:
                      type: string
                    interruptible:
                      type: boolean
                    slots:
                      description: The instances that are free, and those that are Tenon's.
                      format: int64
                      minimum: 0.0
                      type: integer
                    zone:
                      type: string
                  required:
                  - id
                  - instanceType
                  - slots
                  - zone
                  type: object
                type: array
              cluster:
                description: What nodes are told of the cluster.
                nullable: true
                properties:
                  certificateAuthority:
                    default: ""
                    description: In base64.
                    type: string
                  endpoint:
                    default: ""
                    type: string
                  localID:
                    description: For a cluster whose control plane is on an Outpost.
                    nullable: true
                    type: string
                  serviceCIDR:
                    default: ""
                    type: string
                type: object
              conditions:
                description: Ready, and one for each thing that it depends on.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              endedCapacityReservations:
                description: Those that have ended, and whose instances run on as on-demand ones.
                items:
                  type: string
                type: array
              fargateProfile:
                description: The Fargate profile that takes new pods.
                nullable: true
                type: string
              instanceProfile:
                nullable: true
                type: string
              placementGroup:
                nullable: true
                properties:
                  arn:
                    type: string
                  id:
                    type: string
                  strategy:
                    description: cluster, partition or spread.
                    type: string
                  zone:
                    description: "For a cluster group: the zone of its instances, if it has any."
                    nullable: true
                    type: string
                required:
                - arn
                - id
                - strategy
                type: object
              securityGroups:
                items:
                  properties:
                    id:
                      type: string
                    name:
                      default: ""
                      type: string
                  required:
                  - id
                  type: object
                type: array
              shiftedZones:
                description: The zones that a zonal shift has moved traffic away from.
                items:
                  type: string
                type: array
              slots:
                additionalProperties:
                  format: int64
                  minimum: 0.0
                  type: integer
                description: "On an Outpost: how many instances of each type Tenon may run, counting those that it does."
                type: object
              subnets:
                items:
                  properties:
                    id:
                      type: string
                    public:
                      description: Whether it gives instances a public IPv4 address.
                      type: boolean
                    zone:
                      type: string
                    zoneID:
                      nullable: true
                      type: string
                  required:
                  - id
                  - zone
                  type: object
                type: array
              unusableCapacityReservations:
                additionalProperties:
                  type: string
                description: Why each of the other reservations that the terms select cannot be used.
                type: object
            type: object
        required:
        - spec
        title: OutpostNodeClass
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fargatenodeclasses.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: FargateNodeClass
    plural: fargatenodeclasses
    shortNames:
    - tfargate
    singular: fargatenodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Which pods may run on Fargate.
        properties:
          spec:
            description: Which pods may run on Fargate.
            properties:
              namespaces:
                description: Names, which may use * and ?.
                items:
                  type: string
                type: array
              podExecutionRoleARN:
                type: string
              subnetSelectorTerms:
                items:
                  properties:
                    id:
                      nullable: true
                      type: string
                    name:
                      nullable: true
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      nullable: true
                      type: object
                  type: object
                type: array
            required:
            - namespaces
            - podExecutionRoleARN
            type: object
          status:
            nullable: true
            properties:
              amis:
                items:
                  properties:
                    architecture:
                      description: amd64 or arm64.
                      type: string
                    createdAt:
                      description: An RFC 3339 time, such as 2026-01-14T12:00:00Z.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    rootDevice:
                      nullable: true
                      type: string
                    variant:
                      description: "For an alias's images: the hardware that it has drivers for."
                      enum:
                      - standard
                      - nvidia
                      - neuron
                      - null
                      nullable: true
                      type: string
                  required:
                  - architecture
                  - id
                  type: object
                type: array
              capacityReservations:
                items:
                  properties:
                    available:
                      default: 0
                      description: Those that are free.
                      format: int64
                      minimum: 0.0
                      type: integer
                    capacityBlock:
                      type: boolean
                    dedicated:
                      type: boolean
                    drainAt:
                      description: When its nodes are drained, if EC2 ends their instances with it.
                      format: date-time
                      nullable: true
                      type: string
                    id:
                      type: string
                    instanceType:
                      type: string
                    interruptible:
                      type: boolean
                    slots:
                      description: The instances that are free, and those that are Tenon's.
                      format: int64
                      minimum: 0.0
                      type: integer
                    zone:
                      type: string
                  required:
                  - id
                  - instanceType
                  - slots
                  - zone
                  type: object
                type: array
              cluster:
                description: What nodes are told of the cluster.
                nullable: true
                properties:
                  certificateAuthority:
                    default: ""
                    description: In base64.
                    type: string
                  endpoint:
                    default: ""
                    type: string
                  localID:
                    description: For a cluster whose control plane is on an Outpost.
                    nullable: true
                    type: string
                  serviceCIDR:
                    default: ""
                    type: string
                type: object
              conditions:
                description: Ready, and one for each thing that it depends on.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              endedCapacityReservations:
                description: Those that have ended, and whose instances run on as on-demand ones.
                items:
                  type: string
                type: array
              fargateProfile:
                description: The Fargate profile that takes new pods.
                nullable: true
                type: string
              instanceProfile:
                nullable: true
                type: string
              placementGroup:
                nullable: true
                properties:
                  arn:
                    type: string
                  id:
                    type: string
                  strategy:
                    description: cluster, partition or spread.
                    type: string
                  zone:
                    description: "For a cluster group: the zone of its instances, if it has any."
                    nullable: true
                    type: string
                required:
                - arn
                - id
                - strategy
                type: object
              securityGroups:
                items:
                  properties:
                    id:
                      type: string
                    name:
                      default: ""
                      type: string
                  required:
                  - id
                  type: object
                type: array
              shiftedZones:
                description: The zones that a zonal shift has moved traffic away from.
                items:
                  type: string
                type: array
              slots:
                additionalProperties:
                  format: int64
                  minimum: 0.0
                  type: integer
                description: "On an Outpost: how many instances of each type Tenon may run, counting those that it does."
                type: object
              subnets:
                items:
                  properties:
                    id:
                      type: string
                    public:
                      description: Whether it gives instances a public IPv4 address.
                      type: boolean
                    zone:
                      type: string
                    zoneID:
                      nullable: true
                      type: string
                  required:
                  - id
                  - zone
                  type: object
                type: array
              unusableCapacityReservations:
                additionalProperties:
                  type: string
                description: Why each of the other reservations that the terms select cannot be used.
                type: object
            type: object
        required:
        - spec
        title: FargateNodeClass
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeclaims.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: NodeClaim
    plural: nodeclaims
    shortNames:
    - tnc
    singular: nodeclaim
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.instanceType
      name: Type
      type: string
    - jsonPath: .spec.capacityType
      name: Capacity
      type: string
    - jsonPath: .spec.zone
      name: Zone
      type: string
    - jsonPath: .status.nodeName
      name: Node
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.leaving
      name: Leaving
      type: string
    - jsonPath: .status.held.until
      name: Held-Until
      priority: 1
      type: string
    - jsonPath: .status.held.by
      name: Held-By
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          One launch. Tenon writes it before it calls the cloud. Deleting it drains and
          terminates the node.
        properties:
          spec:
            description: >-
              One launch. Tenon writes it before it calls the cloud. Deleting it drains and
              terminates the node.
            properties:
              allocatable:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                type: object
              annotations:
                additionalProperties:
                  type: string
                type: object
              awaitedResources:
                description: Extended resources that the node must report before it is initialised.
                items:
                  type: string
                type: array
              borrowed:
                description: >-
                  Whether the node is Karpenter's and is being handed over. Tenon never ends its
                  instance.
                type: boolean
              capacity:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: Estimates for the first instance type.
                type: object
              capacityType:
                type: string
              instanceTypes:
                description: Best first.
                items:
                  type: string
                minItems: 1
                type: array
              labels:
                additionalProperties:
                  type: string
                description: The node's labels, for the first instance type.
                type: object
              nodeClassRef:
                properties:
                  group:
                    description: tenon.dev, or karpenter.k8s.aws. Either names Tenon's class in a cluster.
                    nullable: true
                    type: string
                  kind:
                    description: Picks the launcher.
                    enum:
                    - EC2NodeClass
                    - OutpostNodeClass
                    - FargateNodeClass
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
              nodePool:
                type: string
              pricePerHour:
                description: In dollars, for the first instance type.
                format: double
                type: number
              seats:
                description: The pods that the node was launched for.
                items:
                  properties:
                    count:
                      format: int64
                      minimum: 0.0
                      type: integer
                    shape:
                      description: A digest of the pods' namespace, owner, labels, requests and constraints.
                      type: string
                  required:
                  - count
                  - shape
                  type: object
                type: array
              startupTaints:
                items:
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      type: string
                    timeAdded:
                      nullable: true
                      type: string
                    value:
                      nullable: true
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
              taints:
                items:
                  properties:
                    effect:
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      type: string
                    timeAdded:
                      nullable: true
                      type: string
                    value:
                      nullable: true
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
              template:
                description: >-
                  A digest of the pool's template and of its class. Until the claim has a stamp,
                  the node drifts when theirs differs.
                type: string
              token:
                description: The cloud makes at most one instance for each claim with this token.
                type: string
              tokenSharedWith:
                default: 0
                description: How many other claims have the token. They are launched in one call.
                format: int64
                minimum: 0.0
                type: integer
              zone:
                nullable: true
                type: string
            required:
            - capacityType
            - instanceTypes
            - nodeClassRef
            - nodePool
            - pricePerHour
            - template
            - token
            type: object
          status:
            nullable: true
            properties:
              capacityReservationID:
                nullable: true
                type: string
              certificateAuthority:
                description: A digest of the certificate authority that the node trusts.
                nullable: true
                type: string
              conditions:
                description: Launched, Registered, Initialized and Ready.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              departure:
                description: The move that the node is part of.
                nullable: true
                properties:
                  drainingSince:
                    description: The pool's terminationGracePeriod runs from here.
                    format: date-time
                    nullable: true
                    type: string
                  id:
                    description: The same for all nodes of one move.
                    type: string
                  keepsNode:
                    description: Whether the node takes pods again once those have gone.
                    type: boolean
                  pods:
                    description: The pods that go now. Absent when all go, and the node after them.
                    items:
                      type: string
                    nullable: true
                    type: array
                  reason:
                    description: Empty, Underutilized, Drifted, Expired or Unhealthy.
                    type: string
                  replacements:
                    description: The NodeClaims that must be ready first.
                    items:
                      type: string
                    type: array
                  since:
                    description: When the stage began.
                    format: date-time
                    type: string
                  stage:
                    description: "Replacing, Evicting, or Staged: closed, and waiting until its remaining pods may go."
                    type: string
                required:
                - id
                - reason
                - since
                - stage
                type: object
              driftedSince:
                description: >-
                  When the node was first found to have drifted. The pool's maxHold runs from
                  here.
                format: date-time
                nullable: true
                type: string
              held:
                description: Who stops a disruption that is wanted, and until when.
                nullable: true
                properties:
                  by:
                    type: string
                  reason:
                    description: "Why the node is to go: Empty, Underutilized, Drifted, Expired or Unhealthy."
                    type: string
                  until:
                    description: Absent when no end is known.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - by
                - reason
                type: object
              imageID:
                description: >-
                  What the instance was launched with. The node drifts when its class has none of
                  these any more.
                nullable: true
                type: string
              instanceType:
                description: The type that was launched.
                nullable: true
                type: string
              leaving:
                description: >-
                  Deleted or Interrupted, if the node ends on somebody else's account. Otherwise
                  the stage of its departure.
                nullable: true
                type: string
              maintenance:
                additionalProperties:
                  description: An RFC 3339 time, such as 2026-01-14T12:00:00Z.
                  format: date-time
                  type: string
                description: >-
                  When each maintenance that AWS has scheduled for the instance starts, by the
                  ARN of its event.
                type: object
              nodeName:
                nullable: true
                type: string
              providerID:
                nullable: true
                type: string
              securityGroupIDs:
                items:
                  type: string
                type: array
              stamp:
                description: What the node was made from. It drifts when one of these fields changes.
                nullable: true
                properties:
                  nodeClass:
                    additionalProperties:
                      type: string
                    description: The same for the class. Fields that are at their defaults are left out.
                    type: object
                  nodePool:
                    additionalProperties:
                      type: string
                    description: A digest of each field of the pool's spec that the node was made from.
                    type: object
                  version:
                    default: 0
                    description: How the digests were made. A stamp of another version is made again.
                    format: int64
                    minimum: 0.0
                    type: integer
                type: object
              subnetID:
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: NodeClaim
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teampolicies.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: TeamPolicy
    plural: teampolicies
    shortNames:
    - ttp
    singular: teampolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.module
      name: Module
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Current")].status
      name: Current
      type: string
    - jsonPath: .status.conditions[?(@.type=="Current")].reason
      name: Reason
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.live.digest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A WebAssembly policy for the pods of its namespace.
        properties:
          spec:
            description: A WebAssembly policy for the pods of its namespace.
            properties:
              config:
                description: >-
                  The module's settings. It is refused at load if the module does not declare
                  them.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              dataFrom:
                description: >-
                  ConfigMaps whose entries the module is given, in the policy's namespace (the
                  operator's, for a PlatformPolicy). A later one wins a key.
                items:
                  properties:
                    configMap:
                      type: string
                  required:
                  - configMap
                  type: object
                maxItems: 16
                type: array
              failurePolicy:
                description: "When the policy fails: Fail, the default, leaves its pods pending or unmoved; Ignore skips it."
                enum:
                - Fail
                - Ignore
                - null
                nullable: true
                type: string
              imagePullSecrets:
                description: >-
                  Secrets with credentials for an oci:// module, in the policy's namespace (the
                  operator's, for a PlatformPolicy).
                items:
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              mode:
                description: Enforce, the default, or Audit, which only reports what the policy would change.
                enum:
                - Enforce
                - Audit
                - null
                nullable: true
                type: string
              module:
                description: builtin:NAME, file:PATH, configmap:NAME/KEY or oci://REF.
                pattern: ^(builtin:|file:|configmap:[^/]+/|oci://).+$
                type: string
              podSelector:
                description: The pods that the policy governs. All, if absent.
                nullable: true
                properties:
                  matchExpressions:
                    items:
                      description: A condition on one label.
                      properties:
                        key:
                          type: string
                        minValues:
                          description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                          format: int64
                          maximum: 50.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          - Gte
                          - Lte
                          type: string
                        values:
                          description: >-
                            At least one for In and NotIn, one whole number for a comparison, and otherwise
                            none.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: the operator In needs at least one value
                        rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                      - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                        rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                      - message: a comparison needs one whole number; write values such as ["4"]
                        rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
            required:
            - module
            type: object
          status:
            nullable: true
            properties:
              answers:
                description: Its last answers, for up to 10 workloads and hooks.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              failures:
                description: Its last 10 distinct failures.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
              live:
                description: >-
                  The version that answers questions. It is the last that loaded, which may be
                  older than the spec.
                nullable: true
                properties:
                  config:
                    default: ""
                    description: The config, as JSON.
                    type: string
                  data:
                    description: The SHA-256 of its entries from dataFrom, if it has any.
                    type: string
                  digest:
                    default: ""
                    description: The module's SHA-256.
                    type: string
                  hooks:
                    items:
                      type: string
                    type: array
                  module:
                    default: ""
                    type: string
                  name:
                    default: ""
                    description: The name and version that the module declares.
                    type: string
                  version:
                    default: ""
                    type: string
                type: object
              logs:
                description: The live version's last 20 distinct log lines.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
            type: object
        required:
        - spec
        title: TeamPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: platformpolicies.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: PlatformPolicy
    plural: platformpolicies
    shortNames:
    - tpp
    singular: platformpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.module
      name: Module
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Current")].status
      name: Current
      type: string
    - jsonPath: .status.conditions[?(@.type=="Current")].reason
      name: Reason
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.live.digest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A WebAssembly policy for pods of any namespace.
        properties:
          spec:
            description: A WebAssembly policy for pods of any namespace.
            properties:
              config:
                description: >-
                  The module's settings. It is refused at load if the module does not declare
                  them.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              dataFrom:
                description: >-
                  ConfigMaps whose entries the module is given, in the policy's namespace (the
                  operator's, for a PlatformPolicy). A later one wins a key.
                items:
                  properties:
                    configMap:
                      type: string
                  required:
                  - configMap
                  type: object
                maxItems: 16
                type: array
              failurePolicy:
                description: "When the policy fails: Fail, the default, leaves its pods pending or unmoved; Ignore skips it."
                enum:
                - Fail
                - Ignore
                - null
                nullable: true
                type: string
              imagePullSecrets:
                description: >-
                  Secrets with credentials for an oci:// module, in the policy's namespace (the
                  operator's, for a PlatformPolicy).
                items:
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              mode:
                description: Enforce, the default, or Audit, which only reports what the policy would change.
                enum:
                - Enforce
                - Audit
                - null
                nullable: true
                type: string
              module:
                description: builtin:NAME, file:PATH, configmap:NAME/KEY or oci://REF.
                pattern: ^(builtin:|file:|configmap:[^/]+/|oci://).+$
                type: string
              namespaceSelector:
                description: The namespaces that the policy governs. All, if absent.
                nullable: true
                properties:
                  matchExpressions:
                    items:
                      description: A condition on one label.
                      properties:
                        key:
                          type: string
                        minValues:
                          description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                          format: int64
                          maximum: 50.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          - Gte
                          - Lte
                          type: string
                        values:
                          description: >-
                            At least one for In and NotIn, one whole number for a comparison, and otherwise
                            none.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: the operator In needs at least one value
                        rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                      - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                        rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                      - message: a comparison needs one whole number; write values such as ["4"]
                        rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              nodePools:
                description: The pools that the policy governs. All, if absent.
                items:
                  type: string
                type: array
              podSelector:
                description: The pods that the policy governs. All, if absent.
                nullable: true
                properties:
                  matchExpressions:
                    items:
                      description: A condition on one label.
                      properties:
                        key:
                          type: string
                        minValues:
                          description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                          format: int64
                          maximum: 50.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          - Gte
                          - Lte
                          type: string
                        values:
                          description: >-
                            At least one for In and NotIn, one whole number for a comparison, and otherwise
                            none.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: the operator In needs at least one value
                        rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                      - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                        rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                      - message: a comparison needs one whole number; write values such as ["4"]
                        rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
            required:
            - module
            type: object
          status:
            nullable: true
            properties:
              answers:
                description: Its last answers, for up to 10 workloads and hooks.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      default: ""
                      type: string
                    observedGeneration:
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
              failures:
                description: Its last 10 distinct failures.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
              live:
                description: >-
                  The version that answers questions. It is the last that loaded, which may be
                  older than the spec.
                nullable: true
                properties:
                  config:
                    default: ""
                    description: The config, as JSON.
                    type: string
                  data:
                    description: The SHA-256 of its entries from dataFrom, if it has any.
                    type: string
                  digest:
                    default: ""
                    description: The module's SHA-256.
                    type: string
                  hooks:
                    items:
                      type: string
                    type: array
                  module:
                    default: ""
                    type: string
                  name:
                    default: ""
                    description: The name and version that the module declares.
                    type: string
                  version:
                    default: ""
                    type: string
                type: object
              logs:
                description: The live version's last 20 distinct log lines.
                items:
                  properties:
                    at:
                      description: When the policy first said so.
                      format: date-time
                      type: string
                    text:
                      type: string
                  required:
                  - at
                  - text
                  type: object
                type: array
            type: object
        required:
        - spec
        title: PlatformPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodedeadlines.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: NodeDeadline
    plural: nodedeadlines
    shortNames:
    - tnd
    singular: nodedeadline
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.deadline
      name: Deadline
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.pods
      name: Pods
      type: integer
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Has the selected nodes replaced, if need be against teams' policies, windows
          and do-not-disrupt.
        properties:
          spec:
            description: >-
              Has the selected nodes replaced, if need be against teams' policies, windows
              and do-not-disrupt.
            properties:
              createdBefore:
                description: Later nodes are not selected. The default is when this resource was created.
                format: date-time
                nullable: true
                type: string
              deadline:
                description: >-
                  Until then the nodes count as drifted. From then on nothing that a team says
                  holds them.
                format: date-time
                type: string
              message:
                default: ""
                description: What the teams affected are told.
                maxLength: 500
                type: string
              mode:
                description: Enforce, the default, or Audit, which only fills in the status as a preview.
                enum:
                - Enforce
                - Audit
                - null
                nullable: true
                type: string
              nodeSelector:
                description: The nodes to replace. {} selects all.
                properties:
                  matchExpressions:
                    items:
                      description: A condition on one label.
                      properties:
                        key:
                          type: string
                        minValues:
                          description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                          format: int64
                          maximum: 50.0
                          minimum: 1.0
                          nullable: true
                          type: integer
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          - Gt
                          - Lt
                          - Gte
                          - Lte
                          type: string
                        values:
                          description: >-
                            At least one for In and NotIn, one whole number for a comparison, and otherwise
                            none.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: the operator In needs at least one value
                        rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                      - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                        rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                      - message: a comparison needs one whole number; write values such as ["4"]
                        rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
              overridePodDisruptionBudgets:
                default: false
                description: >-
                  Whether pods are deleted regardless of their PodDisruptionBudgets from the
                  deadline on.
                type: boolean
              pace:
                description: >-
                  How many of the nodes may drain at once from the deadline on, in place of their
                  pools' budgets.
                pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                x-kubernetes-int-or-string: true
            required:
            - deadline
            - nodeSelector
            - pace
            type: object
          status:
            nullable: true
            properties:
              namespaces:
                description: The namespaces of those pods.
                items:
                  type: string
                type: array
              nodes:
                default: 0
                description: The selected nodes that remain.
                format: int64
                minimum: 0.0
                type: integer
              pods:
                default: 0
                description: The pods on them that must move.
                format: int64
                minimum: 0.0
                type: integer
            type: object
        required:
        - spec
        title: NodeDeadline
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: disruptionpauses.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: DisruptionPause
    plural: disruptionpauses
    shortNames:
    - tdp
    singular: disruptionpause
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          While one exists, Tenon starts no voluntary disruption and stops those under
          way.
        properties:
          spec:
            description: >-
              While one exists, Tenon starts no voluntary disruption and stops those under
              way.
            properties:
              until:
                description: When the pause ends by itself. Never, if absent.
                format: date-time
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: DisruptionPause
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: headrooms.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: Headroom
    plural: headrooms
    shortNames:
    - thr
    singular: headroom
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Keeps room free for a namespace's next pods, on nodes that its policies allow.
        properties:
          spec:
            description: Keeps room free for a namespace's next pods, on nodes that its policies allow.
            properties:
              labels:
                additionalProperties:
                  type: string
                description: Their labels, for policies' podSelectors.
                type: object
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              replicas:
                description: How many pods there is to be room for.
                format: int64
                maximum: 10000.0
                minimum: 0.0
                type: integer
              requests:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: What each of them requests.
                type: object
              tolerations:
                items:
                  properties:
                    key:
                      description: Taints with this key are tolerated, whatever their effect.
                      type: string
                    value:
                      description: Any value, if absent.
                      nullable: true
                      type: string
                  required:
                  - key
                  type: object
                type: array
            required:
            - replicas
            - requests
            type: object
        required:
        - spec
        title: Headroom
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeoverlays.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: NodeOverlay
    plural: nodeoverlays
    shortNames:
    - tov
    singular: nodeoverlay
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.weight
      name: Weight
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Changes the price that plans give some offerings, or adds resources to them. It
          changes no node.
        properties:
          spec:
            description: >-
              Changes the price that plans give some offerings, or adds resources to them. It
              changes no node.
            properties:
              capacity:
                additionalProperties:
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-int-or-string: true
                description: Extended resources and huge pages that the nodes will report.
                type: object
                x-kubernetes-validations:
                - message: an overlay cannot change cpu
                  rule: "!('cpu' in self)"
                - message: an overlay cannot change memory
                  rule: "!('memory' in self)"
                - message: an overlay cannot change ephemeral-storage
                  rule: "!('ephemeral-storage' in self)"
                - message: an overlay cannot change pods
                  rule: "!('pods' in self)"
              devices:
                description: The devices that drivers will publish for the nodes in ResourceSlices.
                items:
                  description: Devices that are alike.
                  properties:
                    attributes:
                      additionalProperties:
                        description: An attribute of a device. Give one of the fields.
                        properties:
                          bool:
                            nullable: true
                            type: boolean
                          int:
                            format: int64
                            nullable: true
                            type: integer
                          string:
                            nullable: true
                            type: string
                          version:
                            description: A semantic version, such as 1.2.3.
                            nullable: true
                            type: string
                        type: object
                      description: As in a ResourceSlice.
                      type: object
                    capacity:
                      additionalProperties:
                        properties:
                          value:
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                        required:
                        - value
                        type: object
                      type: object
                    count:
                      description: How many of them a node has.
                      format: int64
                      maximum: 256.0
                      minimum: 1.0
                      type: integer
                    driver:
                      type: string
                  required:
                  - count
                  - driver
                  type: object
                type: array
              price:
                description: Dollars per hour, in place of the offering's price.
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: write dollars, such as "0.5"
                  rule: self.matches('^ *[+]?[0-9.eE+-]+ *$')
              priceAdjustment:
                description: "Dollars or a percentage, with a sign: +0.05 or -10%."
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: write a signed amount or percentage, such as "+0.05" or "-10%"
                  rule: self.matches('^ *[+-][0-9.eE+-]+ *%? *$')
              requirements:
                description: The labels that an offering must have. With none, all are selected.
                items:
                  description: A condition on one label.
                  properties:
                    key:
                      type: string
                    minValues:
                      description: "In a NodePool: how many distinct values of this label a launch's candidates must span."
                      format: int64
                      maximum: 50.0
                      minimum: 1.0
                      nullable: true
                      type: integer
                    operator:
                      enum:
                      - In
                      - NotIn
                      - Exists
                      - DoesNotExist
                      - Gt
                      - Lt
                      - Gte
                      - Lte
                      type: string
                    values:
                      description: >-
                        At least one for In and NotIn, one whole number for a comparison, and otherwise
                        none.
                      items:
                        type: string
                      type: array
                  required:
                  - key
                  - operator
                  type: object
                  x-kubernetes-validations:
                  - message: the operator In needs at least one value
                    rule: "self.operator != 'In' || (has(self.values) ? size(self.values) : 0) > 0"
                  - message: Exists and DoesNotExist take no values; remove them, or use In or NotIn
                    rule: "!(self.operator in ['Exists', 'DoesNotExist']) || (has(self.values) ? size(self.values) : 0) == 0"
                  - message: a comparison needs one whole number; write values such as ["4"]
                    rule: "!(self.operator in ['Gt', 'Lt', 'Gte', 'Lte']) || (has(self.values) ? size(self.values) : 0) == 1 && type(int(self.values[0])) == int"
                type: array
              weight:
                description: >-
                  Where overlays set the same thing, the highest weight wins, and then the later
                  name.
                format: int64
                maximum: 10000.0
                minimum: 0.0
                nullable: true
                type: integer
            type: object
            x-kubernetes-validations:
            - message: give price or priceAdjustment, not both
              rule: "!has(self.price) || !has(self.priceAdjustment)"
        required:
        - spec
        title: NodeOverlay
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: commitments.tenon.dev
spec:
  group: tenon.dev
  names:
    categories:
    - tenon
    kind: Commitment
    plural: commitments
    shortNames:
    - tcommit
    singular: commitment
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.dollarsPerHour
      name: Dollars/hour
      type: number
    - jsonPath: .status.usedPercent
      name: Used%
      type: integer
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          This cluster's share of a Reserved Instance or a Savings Plan. Tenon uses it
          before it pays for other nodes.
        properties:
          spec:
            description: >-
              This cluster's share of a Reserved Instance or a Savings Plan. Tenon uses it
              before it pays for other nodes.
            properties:
              count:
                description: "For a ReservedInstance: how many."
                format: int64
                minimum: 1.0
                nullable: true
                type: integer
              discountPercent:
                description: "For a Savings Plan: how far its rates are below the On-Demand prices."
                format: double
                maximum: 99.0
                minimum: 0.0
                nullable: true
                type: number
              dollarsPerHour:
                description: >-
                  What is paid, used or not. For Reserved Instances it is for all of them, with
                  any upfront price spread over the term.
                format: double
                maximum: 1000000.0
                minimum: 0.0
                type: number
              family:
                description: For an InstanceSavingsPlan, such as m5.
                nullable: true
                type: string
              familyDiscountPercents:
                additionalProperties:
                  format: double
                  type: number
                description: "For a ComputeSavingsPlan: the discounts that differ, by instance family or for fargate."
                type: object
              instanceType:
                description: For a ReservedInstance.
                nullable: true
                type: string
              type:
                enum:
                - ReservedInstance
                - ComputeSavingsPlan
                - InstanceSavingsPlan
                type: string
              until:
                description: When it ends. Never, if absent.
                format: date-time
                nullable: true
                type: string
              zone:
                description: >-
                  For a zonal ReservedInstance. Without it, it is regional, and covers other
                  sizes of its family too.
                nullable: true
                type: string
            required:
            - dollarsPerHour
            - type
            type: object
            x-kubernetes-validations:
            - message: the type ReservedInstance needs instanceType
              rule: self.type != 'ReservedInstance' || has(self.instanceType)
            - message: the type ReservedInstance needs count
              rule: self.type != 'ReservedInstance' || has(self.count)
            - message: the type ReservedInstance has no family
              rule: self.type != 'ReservedInstance' || !has(self.family)
            - message: the type ReservedInstance has no discountPercent
              rule: self.type != 'ReservedInstance' || !has(self.discountPercent)
            - message: the type ComputeSavingsPlan needs discountPercent
              rule: self.type != 'ComputeSavingsPlan' || has(self.discountPercent)
            - message: the type ComputeSavingsPlan has no instanceType
              rule: self.type != 'ComputeSavingsPlan' || !has(self.instanceType)
            - message: the type ComputeSavingsPlan has no count
              rule: self.type != 'ComputeSavingsPlan' || !has(self.count)
            - message: the type ComputeSavingsPlan has no zone
              rule: self.type != 'ComputeSavingsPlan' || !has(self.zone)
            - message: the type ComputeSavingsPlan has no family
              rule: self.type != 'ComputeSavingsPlan' || !has(self.family)
            - message: the type InstanceSavingsPlan needs discountPercent
              rule: self.type != 'InstanceSavingsPlan' || has(self.discountPercent)
            - message: the type InstanceSavingsPlan needs family
              rule: self.type != 'InstanceSavingsPlan' || has(self.family)
            - message: the type InstanceSavingsPlan has no instanceType
              rule: self.type != 'InstanceSavingsPlan' || !has(self.instanceType)
            - message: the type InstanceSavingsPlan has no count
              rule: self.type != 'InstanceSavingsPlan' || !has(self.count)
            - message: the type InstanceSavingsPlan has no zone
              rule: self.type != 'InstanceSavingsPlan' || !has(self.zone)
          status:
            nullable: true
            properties:
              message:
                default: ""
                description: Why it covers nothing, if it cannot.
                type: string
              usedPercent:
                default: 0
                description: How much of it the cluster's nodes use now.
                format: int64
                minimum: 0.0
                type: integer
            type: object
        required:
        - spec
        title: Commitment
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: decisions.tenon.dev
spec:
  group: tenon.dev
  names:
    kind: Decision
    plural: decisions
    singular: decision
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.decidedAt
      name: Decided
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          The operator's last decision, which only it writes. It names pods of every
          namespace.
        properties:
          spec:
            description: >-
              The operator's last decision, which only it writes. It names pods of every
              namespace.
            properties:
              data:
                description: Compressed, and in no stable format. Read it with tenon plan --live.
                type: string
              decidedAt:
                description: An RFC 3339 time, such as 2026-01-14T12:00:00Z.
                format: date-time
                type: string
              validUntil:
                description: >-
                  An operator that runs moves this on. Once it has passed, the decision is no
                  longer shown.
                format: date-time
                type: string
            required:
            - data
            - decidedAt
            - validUntil
            type: object
        required:
        - spec
        title: Decision
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teamqueries.tenon.dev
spec:
  group: tenon.dev
  names:
    kind: TeamQuery
    plural: teamqueries
    singular: teamquery
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: >-
          A question about one namespace. The tenon command creates it, waits for the
          operator's answer, and deletes it.
        properties:
          spec:
            description: >-
              A question about one namespace. The tenon command creates it, waits for the
              operator's answer, and deletes it.
            properties:
              question:
                description: >-
                  In no stable format. Ask with tenon explain, tenon policy try or tenon policy
                  logs.
                type: string
            required:
            - question
            type: object
          status:
            nullable: true
            properties:
              answer:
                default: ""
                description: Compressed.
                type: string
              error:
                default: ""
                description: Why there is no answer.
                type: string
            type: object
        required:
        - spec
        title: TeamQuery
        type: object
    served: true
    storage: true
    subresources:
      status: {}
