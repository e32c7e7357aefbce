# Generation 6 or later, Arm first.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: recent-types-arm-first, namespace: shop}
spec:
  module: builtin:rules
  config:
    keep: instance.generation >= 6
    prefer: ["instance.architecture == 'arm64'"]
