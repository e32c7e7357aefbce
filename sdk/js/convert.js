// Converts the WIT's values to those in types.d.ts.
/** @import { Catalog, Drift, Node, Offering, Pairs, Pod, Workload } from "./types.js" */

/** @type {(seconds: bigint) => Date} */
export const toDate = (seconds) => new Date(Number(seconds) * 1000);

/** @type {(date: Date) => bigint} */
export const toSeconds = (date) => BigInt(Math.floor(date.getTime() / 1000));

/** @type {(seconds: bigint | null) => Date | undefined} */
const toOptionalDate = (seconds) => (seconds === null ? undefined : toDate(seconds));

/**
 * The result has no prototype, so that a label named `constructor` is absent unless it is set.
 * @type {<Value>(entries: [string, Value][]) => Pairs<Value>}
 */
export const toPairs = (entries) => Object.setPrototypeOf(Object.fromEntries(entries), null);

/** @type {(seconds: string | undefined) => Date | undefined} */
const parseDate = (seconds) => (seconds === undefined ? undefined : toDate(BigInt(seconds)));

/**
 * What every request makes of its `extra`.
 * @param {{ extra: Wit.Pairs }} request
 * @returns {{ data: Pairs, extra: Pairs }}
 */
export function toExtras({ extra }) {
  const entries = extra.filter(([key]) => key.startsWith("data/"));
  return { data: toPairs(entries.map(([key, text]) => [key.slice("data/".length), text])), extra: toPairs(extra) };
}

/** @type {(extra: Pairs) => Drift | undefined} */
function toDrift({ "drift-cause": cause, "drift-image-id": id, "drift-image-created-at": createdAt }) {
  if (cause === undefined) return undefined;
  return { cause, image: id === undefined ? undefined : { id, createdAt: parseDate(createdAt) } };
}

/** @type {(workload: Wit.Workload) => Workload} */
export function toWorkload(workload) {
  const extra = toPairs(workload.extra);
  return {
    ...workload,
    labels: toPairs(workload.labels),
    annotations: toPairs(workload.annotations),
    requests: toPairs(workload.requests.map(([name, amount]) => [name, Number(amount)])),
    pods: [],
    replicas: {
      total: Number(extra.replicas ?? 0),
      ready: Number(extra["ready-replicas"] ?? 0),
      rollingOut: extra["rolling-out"] === "true",
    },
    deadline: parseDate(extra.deadline),
    drift: toDrift(extra),
    extra,
  };
}

/** @type {(extra: Pairs) => Node | undefined} */
function toDestination(extra) {
  if (extra["destination-name"] === undefined) return undefined;
  /** @type {(name: string) => string} */
  const field = (name) => extra[`destination-${name}`] ?? "";
  return {
    name: field("name"),
    pool: field("pool"),
    instanceType: field("instance-type"),
    zone: field("zone"),
    capacityType: field("capacity-type"),
    pricePerHour: Number(field("price-per-hour")),
    extra: toPairs([]),
  };
}

/** @type {(node: Wit.Node) => Node} */
export const toNode = (node) => ({
  ...node,
  createdAt: toOptionalDate(node.createdAt),
  extra: toPairs(node.extra),
});

/**
 * What the maintenance and consolidation requests share, with pods and workloads linked.
 * @param {Wit.DisruptionRequest} request
 * @returns {{ now: Date, workloads: Workload[], pods: Pod[], data: Pairs, extra: Pairs }}
 */
export function toDisruption(request) {
  const workloads = request.workloads.map(toWorkload);
  const pods = request.pods.map((pod) => ({
    ...pod,
    workload: workloads[pod.workload],
    startedAt: toOptionalDate(pod.startedAt),
    destination: toDestination(toPairs(pod.extra)),
    extra: toPairs(pod.extra),
  }));
  for (const pod of pods) pod.workload.pods.push(pod);
  return { now: toDate(request.now), workloads, pods, ...toExtras(request) };
}

/**
 * @param {Wit.Catalog} columns
 * @returns {Catalog}
 */
export function toCatalog(columns) {
  const { pool, launcher, instanceTypes, offeringTypes } = columns;
  const size = offeringTypes.length;
  /** @type {Offering[] | undefined} */
  let built;
  const offerings = () =>
    (built ??= Array.from(columns.offeringPrices, (price, id) => ({
      id,
      type: instanceTypes[offeringTypes[id]],
      zone: columns.zones[columns.offeringZones[id]],
      capacityType: columns.capacityTypes[columns.offeringCapacityTypes[id]],
      price,
    })));
  return {
    pool,
    launcher,
    instanceTypes,
    size,
    extra: toPairs(columns.extra),
    get offerings() {
      return offerings();
    },
    where: (keep) =>
      offerings()
        .filter((offering) => keep(offering))
        .map((offering) => offering.id),
    whereType(keep) {
      const kept = instanceTypes.map((type) => keep(type));
      const ids = [];
      for (let id = 0; id < size; id++) {
        if (kept[offeringTypes[id]]) ids.push(id);
      }
      return ids;
    },
  };
}
