# Karpenter 0.31 and earlier. Convert it with: tenon migrate -f examples/karpenter/v1alpha5.yaml
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: batch}
spec:
  providerRef: {name: batch}
  labels: {team: data}
  kubeletConfiguration: {maxPods: 20}
  limits:
    resources: {cpu: "200"}
  ttlSecondsAfterEmpty: 30
---
apiVersion: karpenter.k8s.aws/v1alpha1
kind: AWSNodeTemplate
metadata: {name: batch}
spec:
  instanceProfile: node
  subnetSelector: {aws-ids: "subnet-0a,subnet-0b"}
  securityGroupSelector: {karpenter.sh/discovery: demo}
