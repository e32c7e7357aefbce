# The EKS cluster. Required, unless cloud is sim.
clusterName: ""
# Where nodes come from: aws, or sim for Node objects without machines.
cloud: aws
# Found by itself on EC2. Required on Fargate.
region: ""
# The SQS queue for interruptions. Without one, spot nodes end undrained.
interruptionQueue: ""
# The operator's IAM role, for IRSA. Leave it empty with Pod Identity.
roleArn: ""
# Where the operator itself runs: nodeGroup or fargate.
home: nodeGroup
# With home fargate: a CloudWatch log group for Fargate's log router. It applies to every pod on Fargate.
fargateLogGroup: ""
webhook:
  # Routes pods to Fargate. A pool with a FargateNodeClass needs it.
  fargate: false
  # Holds pods to their instance filter, in namespaces labelled tenon.dev/enforce-instances=true.
  instances: false
# Build it from deploy/Dockerfile.
image: tenon:0.1.0
# One leads, and the others stand by with their policies compiled.
replicas: 2
# The registries that oci:// policies may come from. With any, the operator may read Secrets, for imagePullSecrets.
policyRegistries: []
# Further flags of `tenon run`.
extraArgs: []
resources:
  requests: {cpu: "1", memory: 1Gi}
nodeSelector: {}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# These need the Prometheus operator's resources.
serviceMonitor: false
prometheusRule: false
