apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata: {name: compiled, namespace: capped}
spec:
  module: file:limits.wasm
  config: {maxDollarsPerHour: 0.03}
---
apiVersion: v1
kind: Pod
metadata: {name: too-dear, namespace: capped}
spec:
  containers: [{name: app, resources: {requests: {cpu: 3800m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: launched, namespace: new}
spec:
  nodeSelector: {topology.kubernetes.io/zone: us-east-1b}
  containers: [{name: app, resources: {requests: {cpu: 3900m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: too-large, namespace: new}
spec:
  containers: [{name: app, resources: {requests: {cpu: "64"}}}]
---
apiVersion: v1
kind: Node
metadata:
  name: outdated
  labels:
    tenon.dev/nodepool: default
    tenon.dev/initialized: "true"
    node.kubernetes.io/instance-type: m4.large
    topology.kubernetes.io/zone: us-east-1a
status:
  capacity: {cpu: "2", memory: 8Gi, pods: "20"}
---
apiVersion: v1
kind: Pod
metadata: {name: moved, namespace: new}
spec:
  nodeName: outdated
  nodeSelector: {topology.kubernetes.io/zone: us-east-1a}
  containers: [{name: app, resources: {requests: {cpu: 1900m}}}]
