# A team whose warehouse may be disturbed only in the afternoon.
apiVersion: v1
kind: Namespace
metadata: {name: analytics}
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: hours, namespace: analytics}
spec:
  module: builtin:maintenance-window
  config:
    allow: ["13:00-16:00"]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: warehouse, namespace: analytics}
spec:
  replicas: 5
  selector: {matchLabels: {app: warehouse}}
  template:
    metadata: {labels: {app: warehouse}}
    spec:
      containers:
        - name: warehouse
          image: warehouse
          resources: {requests: {cpu: 700m, memory: 4Gi}}
