# At most two of our pods evicted in an hour, by all moves together, upgrades too.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: two-evictions-an-hour, namespace: shop}
spec:
  module: builtin:team-limits
  config: {maxEvictionsPerHour: 2}
