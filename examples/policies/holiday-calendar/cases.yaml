cases:
- name: holds from Thanksgiving to the end of the next day
  config: &us
    timeZone: America/New_York
    holidays: [last Monday of May, fourth Thursday of November, fourth Thursday of November + 1, December 25]
  maintenance: {now: "2026-11-26T15:00:00Z"}
  expect:
    allow: false
    until: "2026-11-28T05:00:00Z"
    reason: "2026-11-26 is a holiday: fourth Thursday of November"

- name: the day begins at local midnight
  config: *us
  maintenance: {now: "2026-11-26T04:59:59Z"}
  expect: {allow: true, until: "2026-11-26T05:00:00Z"}

- name: the last Monday can be the fifth
  config: *us
  maintenance: {now: "2027-05-24T15:00:00Z"}
  expect: {allow: true, until: "2027-05-31T04:00:00Z"}

- name: an Easter weekend that spans a change of the clocks
  config: {timeZone: Europe/Berlin, holidays: [Easter - 2, Easter - 1, Easter, Easter + 1]}
  maintenance: {now: "2027-03-26T12:00:00Z"}
  expect: {allow: false, until: "2027-03-29T22:00:00Z"}

- name: a shift can cross the new year
  config: {holidays: [January 1 - 1]}
  maintenance: {now: "2026-12-31T12:00:00Z"}
  expect: {allow: false, until: "2027-01-01T00:00:00Z"}

- name: refuses a day that no year has
  config: {holidays: [Easter, February 30]}
  expect:
    error: "holidays[1]: cannot read `February 30`"
