# Nothing moves while a ConfigMap says that there is an incident.
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: incident-freeze, namespace: shop}
spec:
  module: builtin:rules
  config:
    allow: data.incident != 'true'
    message: there is an incident
  dataFrom: [{configMap: flags}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flags, namespace: shop}
data: {incident: "true"}
