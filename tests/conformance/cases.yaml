# Every language's conformance policy passes these cases. README.md specifies the policy.
cases:
- name: refuses an unknown setting
  config: {minGenration: 6}
  expect:
    error: minGenration

- name: refuses a setting of another kind
  config: {deny: t3}
  expect:
    error: deny

- name: refuses a negative generation
  config: {minGeneration: -1}
  expect:
    error: "minGeneration: must not be negative"

- name: refuses an unknown time zone
  config: {timeZone: Mars/Olympus}
  expect:
    error: "timeZone: "

- name: keeps everything by default
  instances:
    instanceTypes: [m5.large, t3.large]
  expect:
    tiers: [[m5.large, t3.large]]
    reason: kept 2 of 2 offerings

- name: accepts a setting of every kind
  config: {deny: [t], minGeneration: 5, timeZone: Asia/Tokyo, minSavings: 0.5, fees: {spot: 1}, echo: true}
  instances:
    instanceTypes: [m5.large]
  expect:
    keeps: [m5.large]

- name: filters by prefix and generation
  config: {deny: [c6, m7g.], minGeneration: 6}
  instances:
    instanceTypes: [m5.large, m6i.large, c6i.large, m7g.large, m7a.large]
    zones: [us-east-1a, us-east-1b]
    capacityTypes: [on-demand, spot]
  expect:
    tiers: [[m6i.large, m7a.large]]
    log: kept 8 of 20 offerings

- name: filters the whole catalog
  config: {deny: [t, c6], minGeneration: 6}
  instances:
    zones: [us-east-1a, us-east-1b, us-east-1c, us-east-1d, us-east-1f]
    capacityTypes: [on-demand, spot]
  expect:
    keeps: [m6i.large, c7g.large]
    refuses: [m5.large, t4g.large, c6i.large]

- name: may keep nothing
  config: {minGeneration: 99}
  instances:
    instanceTypes: [m5.large]
  expect:
    tiers: []
    reason: kept 0 of 1 offerings

- name: prefers each workload's architecture
  instances:
    instanceTypes: [m6i.large, m7g.large, c7g.large]
    workloads:
    - {namespace: shop, labels: {arch: arm64}}
    - {namespace: blog, labels: {arch: arm64}}
  expect:
    tiers: [[m7g.large, c7g.large], [m6i.large]]

- name: sees the catalog's pool and launcher
  config: {echo: true}
  instances: {instanceTypes: [m5.large], pool: rack, launcher: outpost}
  expect:
    log: catalog rack outpost

- name: sees a GPU type
  config: {echo: true}
  instances: {instanceTypes: [m5.large, g5.12xlarge]}
  expect:
    log: type g5.12xlarge amd64 amd 5 48000 196608 4 [a10g] 22888 0 3800 40000 16000 false false

- name: sees an accelerator type
  config: {echo: true}
  instances: {instanceTypes: [inf2.xlarge]}
  expect:
    log: type inf2.xlarge amd64 amd 2 4000 16384 0 [] 0 1 0 2083 10000 false false

- name: sees a burstable type
  config: {echo: true}
  instances: {instanceTypes: [t4g.large]}
  expect:
    log: type t4g.large arm64 aws 4 2000 8192 0 [] 0 0 0 512 2780 false true

- name: sees a bare-metal type
  config: {echo: true}
  pricing: {instanceTypes: [m5.metal]}
  expect:
    log: type m5.metal amd64 intel 5 96000 393216 0 [] 0 0 0 25000 19000 true false

- name: sees an offering
  config: {echo: true}
  instances:
    instanceTypes: [m5.large, m7g.large]
    zones: [us-east-1a, us-east-1b, us-east-1c]
    capacityTypes: [on-demand, spot]
  expect:
    log: offering 7 m7g.large us-east-1a spot 32640

- name: sees only the workload fields that it reads
  config: {echo: true}
  instances:
    instanceTypes: [m5.large]
    workloads:
    - namespace: shop
      owner: Deployment/web
      labels: {app: web, arch: amd64}
      annotations: {hours: "18:00 – 20:00", team: "café 🚀"}
      requests: {cpu: 1500m, memory: 48Gi}
      priority: -7
  expect:
    log: "workload shop [] [arch=amd64] [hours=18:00 – 20:00,team=café 🚀] [cpu=1500,memory=51539607552] -7"

- name: holds before 02:00 local time
  config: {timeZone: Asia/Kolkata}
  maintenance: {now: "2026-12-31T19:45:07Z"}
  expect:
    allow: false
    until: "2026-12-31T20:30:00Z"
    reason: 2027-01-01 01:15:07 weekday 5 offset 19800

- name: holds to the end of a daylight-saving gap
  config: {timeZone: America/New_York}
  maintenance: {now: "2026-03-08T06:30:00Z"}
  expect:
    allow: false
    until: "2026-03-08T07:00:00Z"
    reason: 2026-03-08 01:30:00 weekday 7 offset -18000

- name: carries times beyond 32 bits
  maintenance: {now: "2110-01-01T00:00:00Z"}
  expect:
    allow: false
    until: "2110-01-01T02:00:00Z"

- name: allows from 02:00
  maintenance:
    now: "2026-06-01T02:00:00Z"
    workloads: [{namespace: shop}, {namespace: blog}]
  expect:
    allow: true
    until: never
    reason: 2026-06-01 02:00:00 weekday 1 offset 0

- name: never holds an unhealthy node
  maintenance: {now: "2026-06-01T01:00:00Z", reason: Unhealthy}
  expect:
    allow: true
    reason: unhealthy

- name: holds a pod that has not started
  config: {echo: true}
  maintenance:
    now: "2026-06-01T12:00:00Z"
    workloads:
    - namespace: shop
      pods:
      - {name: web-0, node: a, startedAt: "2026-06-01T00:00:00Z"}
      - {name: web-1, node: b}
  expect:
    allow: false
    until: never
    reason: web-1 has not started
    log: pod web-1 shop b -

- name: approves a saving
  config: {minSavings: 0.1, echo: true}
  consolidation:
    now: "2026-06-01T12:00:00Z"
    removed: &removed
    - name: old
      pool: general
      instanceType: m5.xlarge
      zone: us-east-1b
      capacityType: on-demand
      pricePerHour: 0.192
      createdAt: "2026-05-01T00:00:00Z"
    added: &added
    - {name: new, pool: cheap, instanceType: m7g.large, zone: us-east-1c, capacityType: spot, pricePerHour: 0.032}
    workloads:
    - namespace: shop
      pods: [{name: web-0, node: old}, {name: web-1, node: old}]
      evictedAt: ["2026-06-01T11:00:00Z"]
  expect:
    approve: true
    reason: moves 2 pods
    log: removed old general m5.xlarge us-east-1b on-demand 192000 1777593600

- name: vetoes a small saving
  config: {minSavings: 2.5e-1, echo: true}
  consolidation: {now: "2026-06-01T12:00:00Z", removed: *removed, added: *added, workloads: [{namespace: shop}]}
  expect:
    approve: false
    reason: saves only 160000
    log: added new cheap m7g.large us-east-1c spot 32000 -

- name: vetoes after a recent eviction
  config: {echo: true}
  consolidation:
    now: "2026-06-01T12:00:00Z"
    removed: *removed
    workloads:
    - namespace: shop
      evictedAt: ["2026-06-01T09:00:00Z"]
    - namespace: blog
      pods: [{name: db-0, node: old, startedAt: "2026-06-01T11:51:00Z"}]
      evictedAt: ["2026-06-01T11:50:00Z"]
  expect:
    approve: false
    reason: blog was evicted 600 seconds ago
    log: pod db-0 blog old 1780314660

- name: adds a fee by capacity type
  config: {fees: {spot: 0.01}}
  pricing:
    instanceTypes: [m5.large, m7g.large]
    capacityTypes: [on-demand, spot]
  expect:
    prices: {m5.large/on-demand: 0.096, m5.large/spot: 0.0484, m7g.large/on-demand: 0.0816, m7g.large/spot: 0.04264}

- name: returns an error from instances
  config: {fail: error}
  instances: {instanceTypes: [m5.large]}
  expect:
    error: failed on request

- name: returns an error from maintenance
  config: {fail: error}
  maintenance: {now: "2026-06-01T12:00:00Z"}
  expect:
    error: failed on request

- name: returns an error from consolidation
  config: {fail: error}
  consolidation: {now: "2026-06-01T12:00:00Z", removed: *removed}
  expect:
    error: failed on request

- name: returns an error from pricing
  config: {fail: error}
  pricing: {instanceTypes: [m5.large]}
  expect:
    error: failed on request

- name: shows a panic in instances
  config: {fail: panic}
  instances: {instanceTypes: [m5.large]}
  expect:
    error: panicked on request

- name: shows a panic in maintenance
  config: {fail: panic}
  maintenance: {now: "2026-06-01T12:00:00Z"}
  expect:
    error: panicked on request

- name: shows a panic in consolidation
  config: {fail: panic}
  consolidation: {now: "2026-06-01T12:00:00Z", removed: *removed}
  expect:
    error: panicked on request

- name: shows a panic in pricing
  config: {fail: panic}
  pricing: {instanceTypes: [m5.large]}
  expect:
    error: panicked on request
