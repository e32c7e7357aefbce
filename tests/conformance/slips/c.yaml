# For a new project whose maintenance hook prints its time zone, and then fails an assert.
cases:
- name: printf reaches the log, and a setting's escapes are read
  config: {timeZone: "a\"b\\c é \x41\x01"}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {log: "zone a\"b\\c é A", error: assertion failed}

- name: a failed assert reaches the log
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {log: "zone.len == 0 (policy.c:", error: assertion failed}
