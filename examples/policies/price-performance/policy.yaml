apiVersion: v1
kind: ConfigMap
metadata:
  name: benchmarks
  namespace: shop
data:
  # How fast one of our pods runs, by family or instance type. Anything else counts as 1. These speeds are made up.
  benchmarks.csv: |
    family,speed
    m7a,2
    m7g,1.25
    m6g,0.9
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata:
  name: price-performance
  namespace: shop
spec:
  module: file:policy.wasm
  dataFrom:
  - configMap: benchmarks
