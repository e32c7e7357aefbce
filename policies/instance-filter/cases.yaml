cases:
- name: an empty config keeps everything
  instances: {instanceTypes: [m5.large, m7g.large]}
  expect: {tiers: [[m5.large, m7g.large]], reason: refuses nothing}

- name: empty lists restrict nothing
  config: {allow: [], capacityTypes: [], launchers: []}
  instances: {instanceTypes: [m5.large]}
  expect: {tiers: [[m5.large]]}

- name: a glob matches the whole name, in any case
  config: {deny: ["M5.*", "*.xlarge"]}
  instances: {instanceTypes: [m5.large, m5a.large, m6i.xlarge, m6i.2xlarge]}
  expect: {tiers: [[m5a.large, m6i.2xlarge]]}

- name: deny wins over allow and prefer
  config: {allow: ["{m,c}7?.*"], deny: ["m7a.*"], prefer: ["m7a.*", "r7g.*"]}
  instances: {instanceTypes: [m6i.large, m7a.large, m7g.large, c7i.large, r7g.large]}
  expect: {tiers: [[m7g.large, c7i.large]], reason: "allow: {m,c}7?.*; deny: m7a.*"}

- name: a type joins the tier of the first glob that it matches, and the rest come last
  config: {prefer: ["c7g.*", "*g.*"]}
  instances: {instanceTypes: [m5.large, m7g.large, c7g.large, m6g.large]}
  expect: {tiers: [[c7g.large], [m7g.large, m6g.large], [m5.large]]}

- name: minGeneration is inclusive
  config: {minGeneration: 6}
  instances: {instanceTypes: [m5.large, m6i.large, m7g.large]}
  expect: {tiers: [[m6i.large, m7g.large]]}

- name: keeps a capacity type in every zone
  config: {capacityTypes: [spot]}
  instances: {instanceTypes: [m5.large], zones: [us-east-1a, us-east-1b], capacityTypes: [on-demand, spot]}
  expect: {tiers: [[m5.large/spot]]}

- name: the price limit is inclusive, and applies to each offering
  config: {maxPricePerHour: 0.096}
  instances: {instanceTypes: [m5.large, m5.xlarge], capacityTypes: [on-demand, spot]}
  expect: {tiers: [[m5.large, m5.xlarge/spot]]}

- name: keeps a listed launcher
  config: {launchers: [outpost, ec2]}
  instances: {instanceTypes: [m5.large], launcher: outpost}
  expect: {tiers: [[m5.large]]}

- name: refuses the whole pool of another launcher
  config: {launchers: [outpost]}
  instances: {instanceTypes: [m5.large], pool: general}
  expect: {tiers: [], reason: "pool general launches on ec2, and launchers is outpost"}

- name: answers every workload over the whole catalog
  config: {allow: ["[cmr]*"], deny: ["*.metal*"], minGeneration: 6, prefer: ["*g.*"]}
  instances:
    zones: [us-east-1a, us-east-1b, us-east-1c, us-east-1d, us-east-1f]
    capacityTypes: [on-demand, spot]
    workloads: [{namespace: shop}, {namespace: blog}]
  expect: {keeps: [m6i.large, r7g.large], refuses: [m5.large, m6i.metal, t3.large]}

- name: refuses a broken glob
  config: {allow: ["m5.*", "m[67*"]}
  expect: {error: "allow[1]: `m[67*` is not a glob: `[` is never closed"}

- name: refuses a family without its wildcard
  config: {deny: [t3]}
  expect: {error: "deny[0]: `t3` names no instance type; for a whole family write `t3.*`"}

- name: refuses an unknown capacity type
  config: {capacityTypes: [ondemand]}
  expect: {error: "capacityTypes[0]: unknown variant `ondemand`, expected one of `on-demand`, `spot`, `reserved`"}

- name: refuses an unknown launcher
  config: {launchers: [lambda]}
  expect: {error: "launchers[0]: unknown variant `lambda`, expected one of `ec2`, `outpost`, `fargate`"}

- name: refuses a negative price
  config: {maxPricePerHour: -1}
  expect: {error: "maxPricePerHour: -1 is negative"}

- name: refuses a negative generation
  config: {minGeneration: -1}
  expect: {error: "minGeneration: -1 is not a count; write a whole number, 0 or more"}
