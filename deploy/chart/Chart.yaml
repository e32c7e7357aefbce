apiVersion: v2
name: tenon
description: A Kubernetes node autoscaler with WebAssembly policies
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.24.0-0"
