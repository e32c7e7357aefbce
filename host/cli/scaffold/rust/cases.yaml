cases:
- name: prefers Arm and refuses old generations
  instances:
    instanceTypes: [m5.large, m6i.large, m7g.large]
  expect:
    tiers: [[m7g.large], [m6i.large]]
    log: choosing among 3 instance types

- name: holds pods during office hours
  config: {timeZone: Europe/Paris}
  maintenance: {now: "2026-06-01T10:00:00Z"}
  expect:
    allow: false
    until: "2026-06-01T16:00:00Z"

- name: lets pods move until the next morning
  config: {timeZone: Europe/Paris}
  maintenance: {now: "2026-06-01T16:00:00Z"}
  expect:
    allow: true
    until: "2026-06-02T07:00:00Z"

- name: refuses an unknown time zone
  config: {timeZone: Paris}
  expect:
    error: "timeZone: unknown time zone"
