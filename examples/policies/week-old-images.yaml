# Production's pods are not moved for a new node image until it is a week old.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: week-old-images, namespace: shop}
spec:
  module: builtin:rules
  podSelector: {matchLabels: {env: production}}
  config:
    allow: "!has(drift.image) || now - drift.image.createdAt >= duration('168h')"
