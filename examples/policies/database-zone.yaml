# Only the zone that a ConfigMap names, where our database is.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: database-zone, namespace: shop}
spec:
  module: builtin:rules
  config:
    keep: offering.zone == data.zone
  dataFrom: [{configMap: database}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: database, namespace: shop}
data: {zone: us-east-1b}
