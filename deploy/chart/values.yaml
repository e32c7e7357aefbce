# Where nodes come from. Required; sim is the only cloud.
cloud: ""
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
