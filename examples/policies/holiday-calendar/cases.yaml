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

- name: holds on the days of a list
  data: &list {days.txt: "2026-12-24, Christmas Eve\nDecember 25\n"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: &held {allow: false, until: "2026-12-26T00:00:00Z", reason: Christmas Eve}

- name: reads what a spreadsheet saves
  data: {days.txt: "\uFEFFsep=;\r\nName;Date\r\n\r\n\"Christmas Eve\";2026/12/24\r\n;\r\nDECEMBER 25\t# every year\r\n"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: *held

- name: a plain date does not repeat
  data: {days.txt: "2025-12-24"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {allow: true, until: never}

- name: a far deadline changes nothing
  data: *list
  maintenance: {now: "2026-12-24T12:00:00Z", workloads: [{deadline: "2027-01-10T00:00:00Z"}]}
  expect: *held

- name: holds until the deadline is less than a day away
  data: *list
  maintenance: {now: "2026-12-24T12:00:00Z", workloads: [{deadline: "2026-12-25T12:00:00Z"}]}
  expect: {allow: false, until: "2026-12-24T12:00:01Z"}

- name: lets go when the deadline is less than a day away
  data: *list
  maintenance: {now: "2026-12-24T12:00:00Z", workloads: [{deadline: "2026-12-25T11:59:59Z"}]}
  expect: {allow: true, until: never, reason: deadline}

- name: announces a holiday that comes before the last day
  data: *list
  maintenance: {now: "2026-12-20T00:00:00Z", workloads: [{deadline: "2026-12-25T06:00:00Z"}]}
  expect: {allow: true, until: "2026-12-24T00:00:00Z"}

- name: announces no holiday that the deadline overrides
  data: *list
  maintenance: {now: "2026-12-20T00:00:00Z", workloads: [{deadline: "2026-12-24T06:00:00Z"}]}
  expect: {allow: true, until: never}

- name: holds during an all-day event, whose end is exclusive
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART;VALUE=DATE:20261224
      DTEND;VALUE=DATE:20261226
      SUMMARY:Christ
       mas Eve
      BEGIN:VALARM
      SUMMARY:Reminder
      END:VALARM
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: *held

- name: follows a yearly event
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      dtstart;value=date:20201224
      duration:P2D
      rrule:FREQ=YEARLY
      summary:Christmas Eve
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: *held

- name: follows a yearly weekday
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART;VALUE=DATE:20201126
      RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {allow: true, until: "2027-11-25T00:00:00Z"}

- name: a yearly event can end
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART;VALUE=DATE:20201224
      RRULE:FREQ=YEARLY;COUNT=6
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {allow: true, until: never}

- name: leaves out a meeting
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART:20261224T100000Z
      DTEND:20261224T130000Z
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {allow: true, log: does not last all day}

- name: leaves out a cancelled event
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART;VALUE=DATE:20261224
      STATUS:CANCELLED
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {allow: true}

- name: refuses a repetition that it cannot follow
  data:
    days.ics: |
      BEGIN:VCALENDAR
      BEGIN:VEVENT
      DTSTART;VALUE=DATE:20261224
      RRULE:FREQ=WEEKLY
      END:VEVENT
      END:VCALENDAR
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "days.ics, line 4: cannot follow `FREQ=WEEKLY`"}

- name: refuses a file that is cut short
  data: {days.ics: "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nDTSTART:20261224"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "line 2: VEVENT has no END"}

- name: a mistake names its line
  data: {days.txt: "date\n\n2026-02-30"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "days.txt, line 3: cannot read `2026-02-30`"}

- name: refuses a date that can be either of two days
  data: {days.txt: "01/02/2027"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "line 1: cannot read `01/02/2027`"}

- name: does not take one year's day for every year's
  data: {days.txt: "December 25, 2026"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "cannot read `December 25, 2026`"}

- name: refuses a range
  data: {days.txt: "2026-12-24,2026-12-26"}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "write one day to a line"}

- name: refuses an empty file
  data: {days.txt: ""}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: days.txt is empty}

- name: says when it has no calendar
  data: {}
  maintenance: {now: "2026-12-24T12:00:00Z"}
  expect: {error: "name its ConfigMap in dataFrom"}
