# Hold the pod whose label says that it is the leader. The followers may go.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: hold-the-leader, namespace: shop}
spec:
  module: builtin:rules
  config:
    allow: workload.labels.role != 'leader'
