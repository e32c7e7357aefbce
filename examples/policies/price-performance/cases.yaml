# The speeds are made up. Per hour: m6g.large $0.077, m7g.large $0.0816, m6a.large $0.0864, m7a.large $0.11592.
cases:
- name: scores each type by the team's benchmarks
  data:
    benchmarks.csv: |
      m7a,2
      m7g,1.25
  instances:
    instanceTypes: &types [m6g.large, m7g.large, m6a.large, m7a.large]
  expect: &scored
    tiers: [*types]
    scores: {m7a.large: 2, m7g.large: 1.25, m6g.large: 1, m6a.large: 1}

- name: reads what a European spreadsheet saves
  data: {benchmarks.csv: "\uFEFFFamily;Speed\r\n\r\nM7A;2\r\n;\r\nM7G;1,25\r\n"}
  instances: {instanceTypes: *types}
  expect: *scored

- name: reads tabs and comments
  data: {benchmarks.csv: "# From March\nm7a\t2\nm7g \t 1.25"}
  instances: {instanceTypes: *types}
  expect: *scored

- name: finds the speed among other columns
  data: {benchmarks.csv: "runs,family,speed\n3,m7a,2\n5,\"m7g\",\"1,25\""}
  instances: {instanceTypes: *types}
  expect: *scored

- name: a type's row comes before its family's
  data: {benchmarks.csv: "m7a,9\nm7a.large,2\nm7g,1.25"}
  instances: {instanceTypes: *types}
  expect: *scored

- name: the setting fills in what the benchmarks lack
  config: {speeds: {m7a: 9, m7g: 1.25}}
  data: {benchmarks.csv: "m7a,2"}
  instances: {instanceTypes: *types}
  expect: *scored

- name: a mistake names its line
  data: {benchmarks.csv: "family,speed\n\nm7a,fast"}
  instances: {instanceTypes: *types}
  expect:
    error: "benchmarks.csv, line 3: `fast` is not a speed"

- name: a mistake in the first row is no header
  data: {benchmarks.csv: "m7a,fast\nm7g,1"}
  instances: {instanceTypes: *types}
  expect:
    error: "line 1: `fast` is not a speed"

- name: refuses a comma that may mark thousands
  data: {benchmarks.csv: "m7a;1,250"}
  instances: {instanceTypes: *types}
  expect:
    error: "may mark thousands"

- name: refuses a decimal comma between commas
  data: {benchmarks.csv: "family,speed\nm7g,1,25"}
  instances: {instanceTypes: *types}
  expect:
    error: "line 2: it has too many columns"

- name: refuses two speeds for a family
  data: {benchmarks.csv: "m7a,2\nM7A,3"}
  instances: {instanceTypes: *types}
  expect:
    error: "line 2: m7a already has the speed 2"

- name: refuses an empty file
  data: {benchmarks.csv: ""}
  instances: {instanceTypes: *types}
  expect:
    error: benchmarks.csv has no benchmark

- name: says when it has no benchmarks
  instances: {instanceTypes: *types}
  expect:
    error: name their ConfigMap in dataFrom

- name: with a step, at equal speeds the price decides
  config: {speeds: {}, stepPercent: 10}
  instances: {instanceTypes: *types}
  expect:
    tiers: [[m6g.large, m7g.large], [m6a.large], [m7a.large]]

- name: a dear type wins when it is fast enough
  config: {speeds: {m7a: 2, m7g: 1.25}, stepPercent: 10}
  instances: {instanceTypes: *types}
  expect:
    tiers: [[m7a.large], [m7g.large], [m6g.large, m6a.large]]

- name: a wide step makes one tier
  config: {speeds: {}, stepPercent: 60}
  instances: {instanceTypes: *types}
  expect:
    tiers: [*types]

- name: a pod bound by memory gets the type with the cheapest memory
  config: {speeds: {}, stepPercent: 10}
  instances:
    instanceTypes: [c7g.large, m7g.large, r7g.large]
    workloads: [{requests: {cpu: 250m, memory: 6Gi}}]
  expect:
    tiers: [[r7g.large], [m7g.large]]

- name: refuses a speed of zero
  config: {speeds: {m7g: 0}}
  expect:
    error: "speeds.m7g: 0 is not a speed"
