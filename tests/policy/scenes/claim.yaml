# The NodeClaim of a node that runs the image ami-old.
spec:
  nodePool: default
  nodeClassRef: {group: tenon.dev, kind: EC2NodeClass, name: default}
  instanceTypes: [m5.xlarge]
  capacityType: on-demand
  zone: us-east-1a
  pricePerHour: 0.192
  token: "1"
status:
  providerID: aws:///us-east-1a/i-old
  nodeName: old
  instanceType: m5.xlarge
  imageID: ami-old
  subnetID: subnet-1
  conditions:
    - {type: Launched, status: "True", reason: Launched, message: "", lastTransitionTime: "2026-01-05T00:00:00Z"}
    - {type: Registered, status: "True", reason: Registered, message: "", lastTransitionTime: "2026-01-05T00:00:00Z"}
    - {type: Initialized, status: "True", reason: Initialized, message: "", lastTransitionTime: "2026-01-05T00:00:00Z"}
