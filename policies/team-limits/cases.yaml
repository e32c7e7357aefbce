cases:
- name: an empty config states nothing
  limits: {}
  expect: {limits: {}}

- name: states the evictions
  config: {maxEvictionsPerHour: 2}
  limits: {namespace: shop}
  expect: {limits: {evictions-per-hour: 2}}

- name: refuses a negative count
  config: {maxEvictionsPerHour: -1}
  expect: {error: "maxEvictionsPerHour: -1 is not a count"}

- name: states a limit in dollars beside one on evictions
  config: {maxDollarsPerHour: 2.5, maxEvictionsPerHour: 3}
  limits: {}
  expect:
    limits: {dollars-per-hour: 2.5, evictions-per-hour: 3}

- name: states an on-demand floor
  config: {minOnDemandPercent: 30}
  limits: {}
  expect:
    limits: {on-demand-percent: 30}
