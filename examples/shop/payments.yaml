# A team that wants recent Intel machines, and no restarts during its working day.
apiVersion: v1
kind: Namespace
metadata: {name: payments}
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: instances, namespace: payments}
spec:
  module: builtin:instance-filter
  config:
    allow: ["?6i.*", "?7i.*"]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger, namespace: payments}
spec:
  replicas: 6
  selector: {matchLabels: {app: ledger}}
  template:
    metadata:
      labels: {app: ledger}
      annotations:
        tenon.dev/do-not-disrupt-during: Mon-Fri 08:00-18:00
        tenon.dev/time-zone: Europe/Paris
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: ledger}}
      containers:
        - name: ledger
          image: ledger
          resources: {requests: {cpu: 1500m, memory: 3Gi}}
