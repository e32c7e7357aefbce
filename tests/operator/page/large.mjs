// The overview of a large cluster in trouble.

export function largeOverview(nodeCount, podCount) {
  const at = new Date().toISOString();
  const many = (length, make) => Array.from({ length }, (_, index) => make(index));
  const team = (index) => `team-${index % 200}`;
  const pool = (index) => `pool-${index % 10}`;
  const nodes = many(nodeCount, (index) => ({
    name: `node-${String(index).padStart(5, "0")}`,
    pool: pool(index),
    instanceType: "m5.xlarge",
    zone: "us-east-1a",
    capacityType: "spot",
    state: index % 500 === 250 ? "Starting" : "Ready",
    detail: "",
    createdAt: at,
    fullness: (index % 100) / 100,
    pods: 20,
    pricePerHour: 0.192,
    teams: [team(index), team(index + 1)],
    hold: null,
  }));
  const waiting = many(podCount, (index) => ({
    pod: `${team(index)}/web-${index}`,
    since: new Date(Date.parse(at) - ((index * 7919) % 3600) * 1000).toISOString(),
    why: `The pool ${pool(index)} has reached its limit of 2,000 CPUs, and no other pool allows this pod.`,
  }));
  return {
    at,
    operator: "tenon-0",
    billPerHour: 1000,
    costPerHour: 960,
    omitted: 0,
    ideal: { at, costPerHour: 900, unplaced: podCount },
    problems: [],
    waiting,
    nodes,
    pools: many(10, (index) => ({ name: pool(index), nodes: nodeCount / 10, costPerHour: 96, idealPerHour: 90 })),
    teams: many(200, (index) => ({ name: team(index), pods: 500, costPerHour: 4.8, heldPerHour: 0 })),
    events: [],
  };
}
