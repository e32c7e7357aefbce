cases:
- name: holds a job until its next checkpoint, counted from its last pod's start
  maintenance:
    now: "2026-01-14T11:30:00Z"
    workloads:
    - &job
      owner: Job/train
      annotations: {example.com/checkpoint-every: 2h}
      pods:
      - {name: train-0, startedAt: "2026-01-14T07:50:00Z"}
      - {name: train-1, startedAt: "2026-01-14T08:00:00Z"}
  expect: {allow: false, until: "2026-01-14T12:00:00Z", reason: Job/train would lose 1h30m of work}

- name: lets it go just after the checkpoint
  maintenance: {now: "2026-01-14T12:00:00Z", workloads: [*job]}
  expect: {allow: true, until: "2026-01-14T12:05:00Z"}

- name: a job that checkpoints within maxLostWork is never held
  config: {maxLostWork: 2h}
  maintenance: {now: "2026-01-14T11:30:00Z", workloads: [*job]}
  expect: {allow: true, until: never}

- name: ignores other workloads, and jobs that have not started
  maintenance:
    now: "2026-01-14T11:30:00Z"
    workloads:
    - &web {pods: [{name: web-0, startedAt: "2026-01-14T08:00:00Z"}]}
    - {owner: Job/queued, annotations: {example.com/checkpoint-every: 2h}, pods: [{name: queued-0}]}
  expect: {allow: true, until: never}

- name: an unreadable interval protects the job
  maintenance:
    now: "2026-01-14T11:30:00Z"
    workloads:
    - {annotations: {example.com/checkpoint-every: hourly}, pods: [{name: a, startedAt: "2026-01-14T08:00:00Z"}]}
  expect: {allow: false, until: never, reason: "`hourly` is not a duration"}

- name: one job between checkpoints vetoes a consolidation
  consolidation:
    now: "2026-01-14T12:05:00Z"
    removed: &removed [{name: a, instanceType: g4dn.xlarge, pricePerHour: 0.526}]
    workloads: [*web, *job]
  expect: {approve: false, reason: Job/train would lose 5m of work}

- name: approves it just after the checkpoint
  consolidation: {now: "2026-01-14T12:04:59Z", removed: *removed, workloads: [*web, *job]}
  expect: {approve: true}

- name: refuses a maxLostWork of zero
  config: {maxLostWork: 0s}
  expect: {error: "maxLostWork: no job could ever move"}
