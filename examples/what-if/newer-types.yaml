# What would the week cost if every team had to use generation 7 or later?
apiVersion: tenon.dev/v1
kind: PlatformPolicy
metadata: {name: newer-types}
spec:
  module: builtin:instance-filter
  config: {minGeneration: 7}
