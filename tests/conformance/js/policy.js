// The conformance policy, as specified in ../README.md.
/** @import { Catalog, CivilTime, Node, Pairs, Selection, Workload } from "./sdk/types.js" */

import { definePolicy, log, PolicyError, toCivil, toTimestamp } from "./sdk/index.js";

/**
 * Shared by the workloads of one call; the next call has a fresh instance.
 * @type {Selection | undefined}
 */
let filtered;

export const { metadata, instances, maintenance, consolidation, pricing } = definePolicy({
  name: "conformance",
  version: "1.0.0",
  summary: "Exercises the whole policy interface.",
  settings: {
    deny: {
      kind: "list",
      default: /** @type {string[]} */ ([]),
      description: "Prefixes of the instance types to refuse.",
    },
    minGeneration: { kind: "integer", default: 0, description: "The oldest generation to keep." },
    timeZone: { kind: "string", default: "UTC", description: "The time zone of the nightly hold." },
    minSavings: { kind: "number", default: 0, description: "The least saving to approve, in dollars per hour." },
    fees: {
      kind: "object",
      default: /** @type {Pairs<number>} */ ({}),
      description: "Dollars per hour to add, by capacity type.",
    },
    echo: { kind: "boolean", default: false, description: "Log every field of the request." },
    fail: { kind: "string", description: "Make every hook fail: error or panic." },
  },
  reads: ["namespace", "labels/arch", "annotations", "requests", "priority", "replicas", "deadline", "drift"],

  validate({ minGeneration, timeZone }) {
    if (minGeneration < 0) throw new PolicyError("minGeneration: must not be negative");
    try {
      toCivil(new Date(0), timeZone);
    } catch (error) {
      throw error instanceof PolicyError ? new PolicyError(`timeZone: ${error.message}`) : error;
    }
  },

  instances({ config, data, catalog, workloads }, { labels }) {
    if (!filtered) {
      begin(config, data, workloads, catalog);
      const kept = catalog.whereType(
        ({ name, generation }) =>
          generation >= config.minGeneration && !config.deny.some((prefix) => name.startsWith(prefix)),
      );
      filtered = { tiers: [kept], reason: `kept ${kept.length} of ${catalog.size} offerings` };
      if (data.score === "types") filtered.typeScores = catalog.instanceTypes.map((type) => type.cpuMillis / 1000);
      if (data.score === "offerings") filtered.scores = catalog.offerings.map((o) => o.type.cpuMillis / 1000 + o.price);
      log(filtered.reason);
    }
    if (labels.arch === undefined) return filtered;
    const preferred = new Set(catalog.where((offering) => offering.type.architecture === labels.arch));
    const [kept] = filtered.tiers;
    return { ...filtered, tiers: [kept.filter((id) => preferred.has(id)), kept.filter((id) => !preferred.has(id))] };
  },

  maintenance({ config, data, now, reason }, workload) {
    begin(config, data, [workload]);
    if (reason === "Unhealthy") return { allow: true, reason: "unhealthy" };
    const waiting = workload.pods.find((pod) => !pod.startedAt);
    if (waiting) return { allow: false, reason: `${waiting.name} has not started` };
    const local = toCivil(now, config.timeZone);
    if (local.hour >= 2) return { allow: true, reason: clock(local) };
    const until = toTimestamp({ ...local, hour: 2, minute: 0, second: 0 }, config.timeZone);
    return { allow: false, until, reason: clock(local) };
  },

  consolidation({ config, data, now, removed, added, savingsPerHour, workloads, pods, recentEvictions }) {
    begin(config, data, workloads);
    if (config.echo) {
      for (const node of removed) echoNode("removed", node);
      for (const node of added) echoNode("added", node);
    }
    if (savingsPerHour < config.minSavings) return { approve: false, reason: `saves only ${micros(savingsPerHour)}` };
    for (const { workload, at } of recentEvictions) {
      const age = (now.getTime() - at.getTime()) / 1000;
      if (age < 3600) return { approve: false, reason: `${workload.namespace} was evicted ${age} seconds ago` };
    }
    return { approve: true, reason: `moves ${pods.length} pods` };
  },

  pricing({ config, data, catalog }) {
    begin(config, data, [], catalog);
    return catalog.offerings.map(({ price, capacityType }) => price + (config.fees[capacityType] ?? 0));
  },

  limits({ config, data, namespace }) {
    begin(config, data, []);
    return namespace in data ? { evictionsPerHour: Number(data[namespace]) } : {};
  },
});

/** @type {(config: { fail?: string, echo: boolean }, data: Pairs, workloads: Workload[], catalog?: Catalog) => void} */
const begin = (config, data, workloads, catalog) => {
  if (config.fail === "error") throw new PolicyError("failed on request");
  if (config.fail === "panic") throw new Error("panicked on request");
  if (!config.echo) return;
  echo("data", pairs(data));
  if (catalog) echoCatalog(catalog);
  for (const w of workloads) {
    echo("workload", w.namespace, `[${w.owner}]`, pairs(w.labels), pairs(w.annotations), pairs(w.requests), w.priority);
    echoFacts(w);
    for (const pod of w.pods) {
      echo("pod", pod.name, pod.workload.namespace, pod.node, seconds(pod.startedAt));
      if (pod.destination) echoNode(`${pod.name} to`, pod.destination);
    }
  }
};

/** @type {(workload: Workload) => void} */
const echoFacts = ({ namespace, replicas, deadline, drift }) => {
  const cause = [drift?.cause ?? "-", drift?.image?.id ?? "-", seconds(drift?.image?.createdAt)];
  echo("facts", namespace, replicas.total, replicas.ready, replicas.rollingOut, seconds(deadline), ...cause);
};

/** @type {(catalog: Catalog) => void} */
const echoCatalog = (catalog) => {
  echo("catalog", catalog.pool, catalog.launcher);
  for (const t of catalog.instanceTypes) {
    const cpu = [t.architecture, t.cpuManufacturer, t.generation, t.cpuMillis, t.memoryMib];
    const devices = [t.gpus, `[${t.gpuName}]`, t.gpuMemoryMib, t.accelerators, t.localNvmeGb];
    echo("type", t.name, ...cpu, ...devices, t.networkMbps, t.ebsMbps, t.bareMetal, t.burstable);
  }
  for (const o of catalog.offerings) echo("offering", o.id, o.type.name, o.zone, o.capacityType, micros(o.price));
};

/** @type {(role: string, node: Node) => void} */
const echoNode = (role, n) =>
  echo(role, n.name, n.pool, n.instanceType, n.zone, n.capacityType, micros(n.pricePerHour), seconds(n.createdAt));

/** @type {(...words: unknown[]) => void} */
const echo = (...words) => console.debug(...words);

/** @type {(entries: Pairs<unknown>) => string} */
const pairs = (entries) => `[${Object.entries(entries).map(([key, value]) => `${key}=${value}`)}]`;

/** @type {(time?: Date) => string | number} */
const seconds = (time) => (time ? time.getTime() / 1000 : "-");

/** @type {(dollars: number) => number} */
const micros = (dollars) => Math.round(dollars * 1e6);

/** @type {(time: CivilTime) => string} */
const clock = (t) => {
  const [month, day, ...time] = [t.month, t.day, t.hour, t.minute, t.second].map((n) => String(n).padStart(2, "0"));
  return `${t.year}-${month}-${day} ${time.join(":")} weekday ${t.weekday} offset ${t.offsetSeconds}`;
};
