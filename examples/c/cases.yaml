cases:
- name: prefers compute types for 2 GiB per CPU
  instances:
    instanceTypes: [c6i.large, m6i.large, r6i.large]
    workloads: [{requests: {cpu: 500m, memory: 1Gi}}]
  expect:
    tiers: [[c6i.large], [m6i.large, r6i.large]]

- name: prefers both neighbours of 6 GiB per CPU
  instances:
    instanceTypes: [c6i.large, m6i.large, r6i.large]
    workloads: [{requests: {cpu: "1", memory: 6Gi}}]
  expect:
    tiers: [[m6i.large, r6i.large], [c6i.large]]

- name: has no preference without requests
  instances:
    instanceTypes: [c6i.large, r6i.large]
  expect:
    tiers: [[c6i.large, r6i.large]]
