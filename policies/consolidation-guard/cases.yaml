cases:
- name: an empty config approves
  # Saves $0.03 an hour, or 10%. The younger pod is 30m old and the younger node 2h.
  consolidation: &move
    now: "2026-01-14T12:00:00Z"
    removed:
    - {name: a, instanceType: m5.large, pricePerHour: 0.15, createdAt: "2026-01-01T00:00:00Z"}
    - {name: b, instanceType: m5.large, pricePerHour: 0.15, createdAt: "2026-01-14T10:00:00Z"}
    added:
    - {name: c, instanceType: m5.xlarge, pricePerHour: 0.27}
    workloads:
    - pods:
      - {name: web-0, node: a, startedAt: "2026-01-01T00:05:00Z"}
      - {name: web-1, node: b, startedAt: "2026-01-14T11:30:00Z"}
      evictedAt: ["2026-01-14T11:00:00Z", "2026-01-14T11:00:01Z"]
  expect: {approve: true}

- name: a move that meets every limit exactly is approved
  config: {minSavingsPerHour: 0.03, minSavingsPercent: 10, minPodAge: 30m, minNodeAge: 2h, maxEvictionsPerHour: 3}
  consolidation: *move
  expect: {approve: true}

- name: vetoes a small saving
  config: {minSavingsPerHour: 0.05}
  consolidation: *move
  expect: {approve: false, reason: "saves $0.0300 an hour, and minSavingsPerHour is 0.05"}

- name: the percentage is of all the removed nodes' price
  config: {minSavingsPercent: 10.5}
  consolidation: *move
  expect: {approve: false, reason: "saves 10.00%, and minSavingsPercent is 10.5"}

- name: names the youngest pod and the youngest node
  config: {minPodAge: 30m1s, minNodeAge: 2.5h}
  consolidation: *move
  expect:
    approve: false
    reason: pod web-1 has run for 30m, and minPodAge is 30m1s; node b is 2h old, and minNodeAge is 2h30m

- name: the move's own evictions count, and those of a full hour ago do not
  config: {maxEvictionsPerHour: 2}
  consolidation: *move
  expect: {approve: false, reason: "evicts 2 after 1 in the last hour, and maxEvictionsPerHour is 2"}

- name: a pod that has not started is young
  config: {minPodAge: 1m}
  consolidation:
    now: "2026-01-14T12:00:00Z"
    removed: [{name: a, instanceType: m5.large, pricePerHour: 0.096}]
    workloads: [{pods: [{name: web-0, node: a}]}]
  expect: {approve: false, reason: pod web-0 has run for 0s}

- name: a move that evicts nothing passes the limits on pods
  config: {minPodAge: 1h, maxEvictionsPerHour: 0}
  consolidation:
    now: "2026-01-14T12:00:00Z"
    removed: [{name: a, instanceType: m5.large, pricePerHour: 0.096}]
    workloads: [{evictedAt: ["2026-01-14T11:59:00Z"]}]
  expect: {approve: true}

- name: removing a prepaid node saves no percentage
  config: {minSavingsPercent: 1}
  consolidation:
    now: "2026-01-14T12:00:00Z"
    removed: [{name: a, instanceType: m5.large, pricePerHour: 0}]
  expect: {approve: false, reason: saves 0.00%}

- name: refuses a duration in days
  config: {minNodeAge: 1d}
  expect: {error: "minNodeAge: `1d` is not a duration; write hours, minutes and seconds"}

- name: refuses a percentage above 100
  config: {minSavingsPercent: 150}
  expect: {error: "minSavingsPercent: 150 is not a percentage"}

- name: refuses a negative number of evictions
  config: {maxEvictionsPerHour: -1}
  expect: {error: "maxEvictionsPerHour: -1 is not a count"}
