cases:
- name: prefers Arm and refuses old generations
  instances:
    instanceTypes: [m5.large, m6i.large, m7g.large]
  expect:
    tiers: [[m7g.large], [m6i.large]]
    log: kept 2 of 3 offerings

- name: holds pods during office hours
  config: {timeZone: Europe/Paris}
  maintenance: {now: "2026-06-01T10:00:00Z"}
  expect:
    allow: false
    until: "2026-06-01T16:00:00Z"

- name: lets pods move in the evening
  config: {timeZone: Europe/Paris}
  maintenance: {now: "2026-06-01T16:00:00Z"}
  expect:
    allow: true

- name: refuses a negative generation
  config: {minGeneration: -1}
  expect:
    error: minGeneration
