# For ../python, which makes these slips when its data has the key `slip`.
cases:
- name: a reason in the place of allow is an error
  data: {slip: ""}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect:
    error: "Permission(allow=False, reason='office hours') (policy.py:"

- name: a reason in the place of approve is an error
  data: {slip: ""}
  consolidation: {now: "2026-01-14T12:00:00Z"}
  expect:
    error: approve is True or False
