# Move only to save $5 a day for each evicted pod, and never onto spot.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: worthwhile-moves, namespace: shop}
spec:
  module: builtin:rules
  config:
    approve: >-
      move.savingsPerHour * 24 >= 5 * size(move.pods)
      && move.pods.all(pod, pod.destination.capacityType != 'spot')
