# Namespaces labelled env=dev get spot only, and no GPUs.
apiVersion: tenon.dev/v1
kind: PlatformPolicy
metadata: {name: dev-on-spot}
spec:
  module: builtin:rules
  namespaceSelector: {matchLabels: {env: dev}}
  config:
    keep: offering.capacityType == 'spot' && instance.gpus == 0
