# Nothing moves while the workload has a replica that is not Ready, or is rolling out.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: only-when-healthy, namespace: shop}
spec:
  module: builtin:rules
  config:
    allow: workload.readyReplicas == workload.replicas && !workload.rollingOut
