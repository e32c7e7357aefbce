apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata:
  name: "{{name}}"
  namespace: default
spec:
  module: file:policy.wasm
  config:
    minGeneration: 6
    timeZone: Europe/Paris
