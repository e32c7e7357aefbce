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
  # Keeps kube-scheduler from putting pods on nodes that their policies refuse. Only namespaces with such a policy use it.
  instances: true
# Build it with deploy/build-image, or from deploy/Dockerfile.
image: tenon:0.2.0
# One leads, and the others stand by with their policies compiled.
replicas: 2
# The registries that oci:// policies may come from. With any, the operator may read Secrets, for imagePullSecrets.
policyRegistries: []
# Those of them in ECR that the operator's own role pulls from.
ecrRegistries: []
# Public keys in PEM, as in cosign.pub. With any, one of them must have signed each oci:// policy.
policyKeys: ""
# Further flags of `tenon run`.
extraArgs: []
resources:
  requests: {cpu: "1", memory: 1Gi}
nodeSelector: {}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# Keeps the operator's Lease and its writes out of the API server's queue for workloads.
flowSchemas: true
# These need the Prometheus operator's resources. The first may also be {enabled: true, additionalLabels: {}}.
serviceMonitor: false
prometheusRule: false

# The rest have the names and meanings of Karpenter's chart. Where one repeats a value above, it wins if it is set.
settings:
  clusterName: ""
  interruptionQueue: ""
  # With all four, EKS is not asked. The last two are Tenon's own.
  clusterEndpoint: ""
  clusterCABundle: ""
  clusterServiceCIDR: ""
  clusterVersion: ""
  # Uses the embedded on-demand prices, and never asks for the price list.
  isolatedVPC: false
  disableDryRun: false
controller:
  image: {repository: "", tag: "", digest: ""}
  resources: {}
  # Such as HTTPS_PROXY and NO_PROXY, or SSL_CERT_FILE for a private certificate authority.
  env: []
  envFrom: []
  extraVolumeMounts: []
extraVolumes: []
logLevel: info
imagePullPolicy: IfNotPresent
imagePullSecrets: []
# For the Deployment, its pods and the ServiceMonitor.
additionalLabels: {}
podLabels: {}
podAnnotations: {}
serviceAccount:
  annotations: {}
podDisruptionBudget:
  maxUnavailable: 1
priorityClassName: system-cluster-critical
# The VPC's resolver, since CoreDNS may be waiting for a node.
dnsPolicy: Default
dnsConfig: {}
# For a network plugin whose pods the API server cannot reach.
hostNetwork: false
# Each kind that is given replaces the chart's own: off autoscaled nodes, and one replica to a node.
affinity: {}
topologySpreadConstraints: []
