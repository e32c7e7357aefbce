# 2026-01-14 is a Wednesday. New York's clocks skip 02:00-03:00 on 2026-03-08 and repeat 01:00-02:00 on 2026-11-01.
cases:
- name: with no hours, pods may always move
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: true, until: never}

- name: holds until the window opens
  config: {allow: ["18:00-20:00"]}
  maintenance: {now: "2026-01-14T17:59:59Z"}
  expect: {allow: false, until: "2026-01-14T18:00:00Z", reason: outside the maintenance window 18:00-20:00 (UTC)}

- name: the start is inclusive
  config: {allow: ["18:00-20:00"]}
  maintenance: {now: "2026-01-14T18:00:00Z"}
  expect: {allow: true, until: "2026-01-14T20:00:00Z"}

- name: the end is exclusive
  config: {allow: ["18:00-20:00"]}
  maintenance: {now: "2026-01-14T20:00:00Z"}
  expect: {allow: false, until: "2026-01-15T18:00:00Z"}

- name: Friday's overnight window runs into Saturday
  config: {allow: ["Mon-Fri 22:00-02:00"]}
  maintenance: {now: "2026-01-17T01:00:00Z"}
  expect: {allow: true, until: "2026-01-17T02:00:00Z"}

- name: early Monday belongs to Sunday, which has no window
  config: {allow: ["Mon-Fri 22:00-02:00"]}
  maintenance: {now: "2026-01-19T01:00:00Z"}
  expect: {allow: false, until: "2026-01-19T22:00:00Z"}

- name: windows that touch are one, across the end of the week too
  config: {allow: ["fri 18:00 – 24:00", "SAT,sunday", "Mon 0:00-6:00"]}
  maintenance: {now: "2026-01-16T19:00:00Z"}
  expect: {allow: true, until: "2026-01-19T06:00:00Z"}

- name: deny wins over allow
  config: {allow: ["08:00-20:00"], deny: ["Mon-Fri 07:00-18:00"]}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: false, until: "2026-01-14T18:00:00Z", reason: inside the protected hours Mon-Fri 07:00-18:00}

- name: a whole day denied never ends
  config: {deny: ["00:00-24:00"]}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: false, until: never}

- name: a window that is always denied never opens
  config: {timeZone: America/New_York, allow: ["10:00-12:00"], deny: ["0 9 * * * 4h"]}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: false, until: never}

- name: the weekday is the time zone's
  config: {timeZone: Asia/Kolkata, allow: [Thu]}
  maintenance: {now: "2026-01-14T19:00:00Z"}
  expect: {allow: true, until: "2026-01-15T18:30:00Z"}

- name: a night is an hour shorter in spring
  config: {timeZone: America/New_York, allow: ["22:00-06:00"]}
  maintenance: {now: "2026-03-08T03:00:00Z"}
  expect: {allow: true, until: "2026-03-08T10:00:00Z"}

- name: a window in the skipped hour does not open that day
  config: {timeZone: America/New_York, allow: ["02:00-03:00"]}
  maintenance: {now: "2026-03-08T06:00:00Z"}
  expect: {allow: false, until: "2026-03-09T06:00:00Z"}

- name: a window that starts in the skipped hour opens when the clocks jump
  config: {timeZone: America/New_York, allow: ["02:30-04:00"]}
  maintenance: {now: "2026-03-08T06:00:00Z"}
  expect: {allow: false, until: "2026-03-08T07:00:00Z"}

- name: protected hours apply again in the repeated hour
  config: {timeZone: America/New_York, deny: ["00:00-01:30"]}
  maintenance: {now: "2026-11-01T05:45:00Z"}
  expect: {allow: true, until: "2026-11-01T06:00:00Z"}

- name: the clocks may change by half an hour
  config: {timeZone: Australia/Lord_Howe, allow: ["02:15-03:00"]}
  maintenance: {now: "2026-10-03T15:00:00Z"}
  expect: {allow: false, until: "2026-10-03T15:30:00Z"}

- name: cron plus a duration, as text
  config: {allow: ["0 2 * * 6 4h"]}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: false, until: "2026-01-17T02:00:00Z"}

- name: cron plus a duration, as an object
  config: {timeZone: Europe/Paris, allow: [{schedule: "0 2 * * 6", duration: 4h}]}
  maintenance: {now: "2026-01-17T04:59:59Z"}
  expect: {allow: true, until: "2026-01-17T05:00:00Z"}

- name: cron windows that overlap are one
  config: {deny: ["*/10 9-16 * * mon-fri 1h"]}
  maintenance: {now: "2026-01-14T09:00:00Z"}
  expect: {allow: false, until: "2026-01-14T17:50:00Z"}

- name: cron that names every minute of five days is one window
  config: {deny: ["* * * * 1-5"]}
  maintenance: {now: "2026-01-12T00:00:00Z"}
  expect: {allow: false, until: "2026-01-17T00:00:00Z"}

- name: a cron start in the skipped hour is not lost
  config: {timeZone: America/New_York, deny: ["30 2 * * * 1h"]}
  maintenance: {now: "2026-03-08T07:00:00Z"}
  expect: {allow: false, until: "2026-03-08T08:00:00Z"}

- name: a freeze holds until the first window after it
  config: &frozen
    timeZone: Europe/Paris
    allow: ["Mon-Fri 18:00-20:00"]
    freezes: [{from: "2026-12-23 19:00", to: "2027-01-02", reason: year end}]
  maintenance: {now: "2026-12-24T17:30:00Z"}
  expect: {allow: false, until: "2027-01-04T17:00:00Z", reason: "frozen from 2026-12-23 19:00 to 2027-01-02: year end"}

- name: a coming freeze cuts a window short
  config: *frozen
  maintenance: {now: "2026-12-23T17:30:00Z"}
  expect: {allow: true, until: "2026-12-23T18:00:00Z"}

- name: a freeze's own offset beats the time zone, and its end is exclusive
  config: {timeZone: Asia/Tokyo, freezes: [{from: "2026-01-01T00:00:00Z", to: "2026-01-14T07:00:00-05:00"}]}
  maintenance: {now: "2026-01-14T12:00:00Z"}
  expect: {allow: true, until: never}

- name: governs a listed reason
  config: {allow: ["18:00-20:00"], reasons: [Drifted, Expired]}
  maintenance: {now: "2026-01-14T12:00:00Z", reason: Expired}
  expect: {allow: false}

- name: lets other reasons pass
  config: {allow: ["18:00-20:00"], reasons: [Drifted, Expired]}
  maintenance: {now: "2026-01-14T12:00:00Z", reason: Underutilized}
  expect: {allow: true, until: never}

- name: reads protected hours under both prefixes
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - annotations: {karpenter.sh/do-not-disrupt-during: "08:00 - 18:00"}
    - annotations: {tenon.dev/do-not-disrupt-during: "weekdays 8am to 6pm"}
  expect: {allow: false, until: "2026-01-14T18:00:00Z", reason: /do-not-disrupt-during}

- name: reads maintenance windows under both prefixes, in the annotated time zone
  maintenance:
    now: "2026-01-14T19:00:00Z"
    workloads:
    - annotations: {karpenter.sh/maintenance: "18:00 – 20:00"}
    - annotations: {karpenter.sh/maintenance: "* 18-19 * * *"}
    - annotations: {tenon.dev/maintenance: "Sun; 0 13 * * 3 2h", tenon.dev/time-zone: America/New_York}
  expect: {allow: true, until: "2026-01-14T20:00:00Z"}

- name: every annotation and the config must agree, each in its own time zone
  config: {timeZone: Europe/Paris, deny: ["18:00-20:30"]}
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - annotations: {karpenter.sh/do-not-disrupt-during: "08:00-18:30", tenon.dev/maintenance: "17:00-20:00"}
  expect: {allow: false, until: "2026-01-14T19:30:00Z"}

- name: unreadable annotations protect the pod
  maintenance:
    now: "2026-01-14T12:00:00Z"
    workloads:
    - annotations: {karpenter.sh/do-not-disrupt-during: office hours}
    - annotations: {karpenter.sh/maintenance: ""}
    - annotations: {tenon.dev/maintenance: "0 12 * * *"}
    - annotations: {tenon.dev/maintenance: "08:00-18:00", tenon.dev/time-zone: Paris}
  expect: {allow: false, until: never, reason: "unreadable hours: annotation "}

- name: a time zone without hours holds nothing
  maintenance: {now: "2026-01-14T12:00:00Z", workloads: [{annotations: {tenon.dev/time-zone: Paris}}]}
  expect: {allow: true}

- name: refuses an unknown time zone
  config: {timeZone: Mars/Olympus}
  expect: {error: "timeZone: unknown time zone `Mars/Olympus`; write an IANA name"}

- name: refuses unreadable hours
  config: {deny: ["08:00-18:00", "Mon-Fry 08:00-18:00"]}
  expect: {error: "deny[1]: cannot read `Mon-Fry 08:00-18:00`: `Fry` is not a day of the week"}

- name: refuses cron without a duration
  config: {allow: [{schedule: "0 2 * * 6"}]}
  expect: {error: "allow[0]: missing field `duration`"}

- name: refuses a schedule that never fires
  config: {deny: ["0 0 31 4 * 24h"]}
  expect: {error: "deny[0]: cannot read `0 0 31 4 * 24h`: that day never comes"}

- name: refuses a freeze of no length
  config: {freezes: [{from: "2026-12-25", to: "2026-12-25"}]}
  expect: {error: "freezes[0].to: `2026-12-25` is not after `2026-12-25`"}

- name: refuses an unreadable freeze
  config: {freezes: [{from: "24/12/2026", to: "2026-12-27"}]}
  expect: {error: "freezes[0].from: `24/12/2026` is not a time"}

- name: refuses an unknown reason
  config: {reasons: [Drift]}
  expect: {error: "reasons[0]: unknown reason `Drift`; write one of"}
