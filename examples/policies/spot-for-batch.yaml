# Spot for pods labelled tier=batch, and on-demand for the rest.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: spot-for-batch, namespace: shop}
spec:
  module: builtin:rules
  config:
    keep: (offering.capacityType == 'spot') == (workload.labels.tier == 'batch')
