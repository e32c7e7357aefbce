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
