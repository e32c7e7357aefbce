cases:
- name: keeps and prefers, the best first
  config:
    keep: instance.generation >= 6 && instance.family != 'c6i'
    prefer: ["instance.architecture == 'arm64'", "instance.cpuManufacturer == 'amd'"]
  instances: {instanceTypes: [m5.large, c6i.large, m6i.large, m6a.large, m7g.large]}
  expect:
    tiers: [[m7g.large], [m6a.large], [m6i.large]]
    reason: keeps only instance.generation >= 6

- name: tells offerings of one type apart by zone, capacity type and price
  config:
    keep: offering.pricePerHour < 0.09 || (offering.zone == 'us-east-1b' && instance.size == 'large')
  instances: {instanceTypes: [m5.large, m5.xlarge], zones: [us-east-1a, us-east-1b], capacityTypes: [on-demand, spot]}
  expect:
    tiers: [[m5.large/spot, m5.xlarge/spot, m5.large/on-demand/us-east-1b]]

- name: a label that a pod lacks equals nothing
  config: &batch {keep: "workload.labels.tier == 'batch' || workload.labels['app.kubernetes.io/name'].startsWith('etl')"}
  instances: {instanceTypes: [m5.large]}
  expect: {refuses: [m5.large]}

- name: reads the labels that it names
  config: *batch
  instances:
    instanceTypes: [m5.large]
    workloads: [{labels: {tier: batch}}, {labels: {app.kubernetes.io/name: etl-1}}]
  expect: {keeps: [m5.large]}

- name: has and in still tell whether a key is there
  config: {allow: "has(workload.labels.a) && !has(workload.labels.b) && 'c' in workload.annotations && workload.requests.cpu == 250 && workload.requests['nvidia.com/gpu'] == 0"}
  maintenance:
    now: &noon "2026-01-14T12:00:00Z"
    workloads: [{labels: {a: ""}, annotations: {c: d}, requests: {cpu: 250m}}]
  expect: {allow: true, until: never}

- name: reads all labels when it goes through them
  config: {allow: "!workload.labels.exists(key, key.endsWith('/pinned'))"}
  maintenance: {now: *noon, workloads: [{labels: {example.com/pinned: "yes"}}]}
  expect: {allow: false}

- name: data is trimmed, and can be split
  config: {keep: "instance.family in data.families.split(',')"}
  data: {families: "m5,c6i\n"}
  instances: {instanceTypes: [m5.large, m6i.large, c6i.large]}
  expect: {tiers: [[m5.large, c6i.large]]}

- name: says when data lacks a key
  config: {allow: data.incidnet != 'true'}
  data: {incident: "true"}
  maintenance: {now: *noon}
  expect: {allow: true, reason: data has no key incidnet}

- name: scores the offerings that it keeps
  config: {keep: instance.family in data, score: "double(data[instance.family]) / 1000"}
  data: {m6i: "1000", m7i: "1250"}
  instances: {instanceTypes: [m5.large, m6i.large, m7i.large]}
  expect: {scores: {m6i.large: 1, m7i.large: 1.25}, refuses: [m5.large]}

- name: finds when a rule about the time changes
  config: {allow: "now.getHours('Europe/Paris') < 6", message: only at night}
  maintenance: {now: *noon}
  expect: {allow: false, until: "2026-01-14T23:00:00Z", reason: only at night}

- name: finds it to the second, days ahead
  config: &week {allow: "drift.cause != 'Image' || now - drift.image.createdAt >= duration('168h')"}
  maintenance:
    now: *noon
    workloads: [{drift: {cause: Image, image: {id: ami-2, createdAt: "2026-01-12T08:15:07Z"}}}]
  expect: {allow: false, until: "2026-01-19T08:15:07Z"}

- name: a node that has not drifted has no cause
  config: *week
  maintenance: {now: *noon, reason: Underutilized}
  expect: {allow: true}

- name: a node with no deadline is not near one
  config: &near {allow: "node.deadline - now < duration('24h') && has(node.deadline)"}
  maintenance: {now: *noon}
  expect: {allow: false, until: never}

- name: a deadline comes near
  config: *near
  maintenance: {now: *noon, workloads: [{deadline: "2026-01-15T11:00:00Z"}]}
  expect: {allow: true}

- name: every workload of a move must pass
  config: {approve: "workload.replicas > 1 && move.removed.all(node, node.pricePerHour > 0)"}
  consolidation: {now: *noon, removed: [{pricePerHour: 0.1}], workloads: [{replicas: 3}, {replicas: 1}]}
  expect: {approve: false}

- name: whole numbers mix with others
  config: {approve: "move.savingsPerHour * 24 >= 5 * size(move.pods) && move.pods[0].destination.zone == 'us-east-1b'"}
  consolidation:
    now: *noon
    removed: [{pricePerHour: 0.25}]
    workloads: [{pods: [{name: a, destination: {zone: us-east-1b}}]}]
  expect: {approve: true}

- name: a clause that is false outweighs one that fails
  config: {allow: "int(workload.labels.rank) > 1 && workload.priority > 0"}
  maintenance: {now: *noon, workloads: [{labels: {rank: high}}]}
  expect: {allow: false}

- name: a failure names its rule
  config: {allow: "int(workload.labels.rank) > 1"}
  maintenance: {now: *noon, workloads: [{labels: {rank: high}}]}
  expect: {error: "allow: "}

- name: an unknown field is refused with its place and the fields that exist
  config: {keep: "instance.gpus == 0 &&\n  instance.generaton >= 6"}
  expect: {error: "spec.config.keep: line 2, column 12: instance has no field generaton; it has name, family, size,"}

- name: also inside a macro
  config: {approve: "move.pods.all(p, p.destination.type != 'spot')"}
  expect: {error: "destination has no field type; it has name, pool, instanceType"}

- name: a variable of another rule
  config: {prefer: ["true", "now.getHours() > 3"]}
  expect: {error: "prefer[1]: line 1, column 1: there is no variable now; this rule sees instance, offering, workload, data"}

- name: a syntax error
  config: {keep: instance.generation => 6}
  expect: {error: "spec.config.keep: line 1, column 21"}

- name: a string that is compared with a boolean
  config: {allow: data.incident != true}
  expect: {error: this compares a string with true or false}

- name: a word that the field never is
  config: {keep: "offering.capacityType in ['spot', 'ondemand']"}
  expect: {error: "this is never 'ondemand'; it is one of on-demand, spot, reserved"}

- name: a rule that is no condition
  config: {keep: instance.generation}
  expect: {error: "this is a number, where true or false is needed"}

- name: an unknown function
  config: {keep: "instance.name.beginsWith('m')"}
  expect: {error: "column 15: CEL has no function beginsWith"}

- name: an empty rule
  config: {keep: ""}
  expect: {error: spec.config.keep}

- name: a rule that is nested too deeply
  config: {keep: "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]] == []"}
  expect: {error: "line 1"}

- name: warns of a key that data lacks, and names those that it has
  config: {allow: "data.freezeuntil == ''"}
  data: {freezeUntil: soon}
  maintenance: {now: 2026-01-14T12:00:00Z}
  expect: {allow: true, log: "data has no key freezeuntil, which reads as ''; it has freezeUntil"}

- name: warns when there is no data at all
  config: {allow: "!has(data.incident)"}
  maintenance: {now: 2026-01-14T12:00:00Z}
  expect: {allow: true, log: list a ConfigMap in dataFrom}

- name: a duration in days is refused at load
  config: {allow: "now - node.deadline > duration('1d')"}
  expect: {error: "column 23: duration() needs hours"}

- name: so is an unknown time zone
  config: {allow: "now.getHours('Europe/Pariss') < 6"}
  expect: {error: "column 5: "}

- name: and a broken pattern
  config: {keep: "instance.name.matches('m5(')"}
  expect: {error: "column 15: "}

- name: and a resource that does not exist
  config: {keep: "instance.cpuMillis <= 4 * workload.requests.cpus"}
  expect: {error: there is no resource cpus}

- name: a known time zone and a sound pattern pass
  config: {allow: "now.getHours('Europe/Paris') == 13 && workload.owner.matches('^Deploy')"}
  maintenance: {now: 2026-01-14T12:00:00Z}
  expect: {allow: true}

- name: a date without a time names the form that is needed
  config: {allow: "now >= timestamp(data.until)"}
  data: {until: "2026-01-06"}
  maintenance: {now: 2026-01-14T12:00:00Z}
  expect: {error: "needs a date, a time and an offset"}

- name: a key with a dash needs brackets
  config: {allow: "data.freeze-until == ''"}
  expect: {error: "goes in brackets"}
