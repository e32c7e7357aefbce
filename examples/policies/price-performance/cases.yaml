# The speeds are made up. Per hour: m6g.large $0.077, m7g.large $0.0816, m6a.large $0.0864, m7a.large $0.11592.
cases:
- name: at equal speeds the price decides
  config: {speeds: {}}
  instances:
    instanceTypes: &types [m6g.large, m7g.large, m6a.large, m7a.large]
  expect:
    tiers: [[m6g.large, m7g.large], [m6a.large], [m7a.large]]

- name: a dear type wins when it is fast enough
  config: {speeds: {m7a: 2, m7g: 1.25}}
  instances: {instanceTypes: *types}
  expect:
    tiers: [[m7a.large], [m7g.large], [m6g.large, m6a.large]]

- name: a wide step makes one tier
  config: {speeds: {}, stepPercent: 60}
  instances: {instanceTypes: *types}
  expect:
    tiers: [*types]

- name: a pod bound by memory gets the type with the cheapest memory
  config: {speeds: {}}
  instances:
    instanceTypes: [c7g.large, m7g.large, r7g.large]
    workloads: [{requests: {cpu: 250m, memory: 6Gi}}]
  expect:
    tiers: [[r7g.large], [m7g.large]]

- name: refuses a speed of zero
  config: {speeds: {m7g: 0}}
  expect:
    error: "speeds.m7g: 0 is not a speed"
