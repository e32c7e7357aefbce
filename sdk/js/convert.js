// Converts the WIT's values to those in types.d.ts.
/** @import { Catalog, Node, Offering, Pairs, Pod, Workload } from "./types.js" */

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

/** @type {(workload: Wit.Workload) => Workload} */
export const toWorkload = (workload) => ({
  ...workload,
  labels: toPairs(workload.labels),
  annotations: toPairs(workload.annotations),
  requests: toPairs(workload.requests.map(([name, amount]) => [name, Number(amount)])),
  pods: [],
  extra: toPairs(workload.extra),
});

/** @type {(node: Wit.Node) => Node} */
export const toNode = (node) => ({
  ...node,
  createdAt: toOptionalDate(node.createdAt),
  extra: toPairs(node.extra),
});

/**
 * What the maintenance and consolidation requests share, with pods and workloads linked.
 * @param {Wit.DisruptionRequest} request
 * @returns {{ now: Date, workloads: Workload[], pods: Pod[], extra: Pairs }}
 */
export function toDisruption(request) {
  const workloads = request.workloads.map(toWorkload);
  const pods = request.pods.map((pod) => ({
    ...pod,
    workload: workloads[pod.workload],
    startedAt: toOptionalDate(pod.startedAt),
    extra: toPairs(pod.extra),
  }));
  for (const pod of pods) pod.workload.pods.push(pod);
  return { now: toDate(request.now), workloads, pods, extra: toPairs(request.extra) };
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
