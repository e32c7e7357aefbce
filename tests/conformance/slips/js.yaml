# For policy.ts.
cases:
- name: top-level code can log
  data: {name: Ada, answer: '{"allow": true}'}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: true, log: at the top level}

- name: a package can log
  data: {name: Ada, answer: '{"allow": true}'}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {log: "hello, Ada"}

- name: a pod can be logged, though it refers to itself
  data: {name: Ada, answer: '{"allow": true}'}
  maintenance: {now: "2026-01-14T12:00:00Z", workloads: [{pods: [{name: web-1}]}]}
  expect: {log: 'pods of [{name: "web-1"'}

- name: an exception gives its line
  data: {name: Ada}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {error: "RangeError: no answer (policy.ts:15)"}

- name: a package's exception gives the line that called it
  data: {}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {error: "(policy.ts:14)"}

- name: a misspelt decision names the right key
  data: {name: Ada, answer: '{"allowed": true}'}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {error: "needs the key `allow`, not `allowed`"}

- name: text is no decision
  data: {name: Ada, answer: '{"allow": "false"}'}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {error: "`allow` is true or false"}

- name: another misspelt key is logged
  data: {name: Ada, answer: '{"allow": false, "why": "x"}'}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: false, log: "`why` is ignored"}

- name: limits work without being exported
  data: {name: Ada, answer: '{"evictionsPerHour": 2}'}
  limits: {}
  expect: {limits: {evictions-per-hour: 2}}

- name: a misspelt limit is an error
  data: {name: Ada, answer: '{"evictions": 2}'}
  limits: {}
  expect: {error: "`evictions` is not a limit"}
