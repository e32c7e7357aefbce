# What version 1.1.0 of the interface adds. README.md specifies the policy.
cases:
- name: scores each offering
  data: {score: offerings}
  instances:
    instanceTypes: [m5.large, m5.xlarge]
    capacityTypes: [on-demand, spot]
  expect:
    scores: {m5.large/on-demand: 2.096, m5.large/spot: 2.0384, m5.xlarge/on-demand: 4.192, m5.xlarge/spot: 4.0768}

- name: scores each instance type, beside tiers
  data: {score: types}
  instances:
    instanceTypes: [m5.large, m7g.xlarge]
    zones: [us-east-1a, us-east-1b]
    workloads: [{labels: {arch: arm64}}]
  expect:
    tiers: [[m7g.xlarge], [m5.large]]
    scores: {m5.large: 2, m7g.xlarge: 4}

- name: scores the whole catalog for eight workloads in one call
  data: {score: offerings}
  instances:
    zones: [us-east-1a, us-east-1b, us-east-1c, us-east-1d, us-east-1f]
    capacityTypes: [on-demand, spot]
    workloads: [{priority: 1}, {priority: 2}, {priority: 3}, {priority: 4}, {priority: 5}, {priority: 6}, {priority: 7}, {priority: 8}]
  expect:
    scores: {m5.large/spot: 2.0384}

- name: instances gets the data
  config: {echo: true}
  data: {a.txt: "x=1, é", data: ""}
  instances: {instanceTypes: [m5.large]}
  expect:
    log: "data [a.txt=x=1, é,data=]"

- name: pricing gets the data
  config: {echo: true}
  data: {a.txt: "x=1, é", data: ""}
  pricing: {instanceTypes: [m5.large]}
  expect:
    log: "data [a.txt=x=1, é,data=]"

- name: maintenance gets the data
  config: {echo: true}
  data: {a.txt: "x=1, é", data: ""}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect:
    log: "data [a.txt=x=1, é,data=]"

- name: consolidation gets the data
  config: {echo: true}
  data: {a.txt: "x=1, é", data: ""}
  consolidation: {now: "2026-01-14T12:00:00Z"}
  expect:
    log: "data [a.txt=x=1, é,data=]"

- name: limits gets the data
  config: {echo: true}
  data: {a.txt: "x=1, é", data: ""}
  limits: {}
  expect:
    log: "data [a.txt=x=1, é,data=]"

- name: sees replicas, the deadline and the new image
  config: {echo: true}
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - namespace: shop
      replicas: 5
      readyReplicas: 3
      rollingOut: true
      deadline: "2026-01-15T00:00:00Z"
      drift: {cause: Image, image: {id: ami-1, createdAt: "2026-01-14T00:00:00Z"}}
  expect:
    log: facts shop 5 3 true 1768435200 Image ami-1 1768348800

- name: sees an image of unknown age
  config: {echo: true}
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads: [{drift: {cause: NodeClass, image: {id: ami-2}}}]
  expect:
    log: facts default 1 1 false - NodeClass ami-2 -

- name: sees drift without a new image
  config: {echo: true}
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads: [{drift: {cause: NodePool}}]
  expect:
    log: facts default 1 1 false - NodePool - -

- name: sees no deadline or drift where there is none
  config: {echo: true}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect:
    log: facts default 1 1 false - - - -

- name: sees the node that a pod moves to
  config: {echo: true}
  consolidation:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - pods:
      - name: web-1
        destination: {name: n2, pool: p, instanceType: m7g.large, zone: z, capacityType: spot, pricePerHour: 0.03}
  expect:
    log: web-1 to n2 p m7g.large z spot 30000 -

- name: sees a new node as a destination without a name
  config: {echo: true}
  consolidation:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - pods:
      - name: web-1
        destination: {pool: p, instanceType: m7g.large, zone: z, capacityType: on-demand, pricePerHour: 1}
  expect:
    log: web-1 to  p m7g.large z on-demand 1000000 -

- name: states a namespace's limit
  data: {shop: "2", blog: "0"}
  limits: {namespace: shop}
  expect:
    limits: {evictions-per-hour: 2}

- name: states a limit of zero
  data: {shop: "2", blog: "0"}
  limits: {namespace: blog}
  expect:
    limits: {evictions-per-hour: 0}

- name: states no limit
  limits: {namespace: shop}
  expect:
    limits: {}

- name: limits can fail
  config: {fail: error}
  limits: {}
  expect:
    error: failed on request
