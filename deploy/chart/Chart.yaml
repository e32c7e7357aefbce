apiVersion: v2
name: tenon
description: A Kubernetes node autoscaler with WebAssembly policies
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.24.0-0"
