cases:
- name: an empty config changes nothing
  pricing: &catalog {instanceTypes: [m5.large, c5.large], capacityTypes: [on-demand, spot]}
  expect:
    prices: {m5.large/on-demand: 0.096, m5.large/spot: 0.0384, c5.large/on-demand: 0.085}

- name: the first matching discount wins, even when a later one is larger
  config:
    discounts:
    - {instanceTypes: ["m5.*"], capacityTypes: [on-demand], percent: 25}
    - {percent: 50}
  pricing: *catalog
  expect:
    prices: {m5.large/on-demand: 0.072, m5.large/spot: 0.0192, c5.large/on-demand: 0.0425}

- name: a discount of zero exempts from later ones
  config: {discounts: [{capacityTypes: [spot], percent: 0}, {percent: 10}]}
  pricing: *catalog
  expect:
    prices: {m5.large/on-demand: 0.0864, m5.large/spot: 0.0384}

- name: the fee is not discounted
  config: {discounts: [{instanceTypes: ["c*"], percent: 100}], feePerNodeHour: 0.02}
  pricing: *catalog
  expect:
    prices: {c5.large: 0.02, m5.large/on-demand: 0.116}

- name: refuses a discount that would make a price negative
  config: {discounts: [{percent: 10}, {percent: 120}]}
  expect: {error: "discounts[1].percent: 120 is not a percentage"}

- name: refuses a discount without its percent
  config: {discounts: [{instanceTypes: ["m5.*"]}]}
  expect: {error: "discounts[0]: missing field `percent`"}

- name: refuses a misspelt field, which would otherwise discount everything
  config: {discounts: [{instanceType: ["m5.*"], percent: 10}]}
  expect: {error: "unknown field `instanceType`, expected one of `instanceTypes`"}

- name: refuses a negative fee
  config: {feePerNodeHour: -0.01}
  expect: {error: "feePerNodeHour: -0.01 is negative"}
