// Turns an author's policy into the exports of the WIT world.
/** @import { ConfigOf, Policy, Setting } from "./types.js" */

import { toCatalog, toDate, toDisruption, toNode, toPairs, toSeconds, toWorkload } from "./convert.js";
import { answering, PolicyError } from "./errors.js";

const HOOKS = /** @type {const} */ (["instances", "maintenance", "consolidation", "pricing"]);

/**
 * Defines a policy. Its module exports all five members of the result, whichever hooks it has.
 * @template {Record<string, Setting>} Settings
 * @param {Policy<Settings>} policy
 * @returns {Record<"metadata" | (typeof HOOKS)[number], object>}
 */
export function definePolicy(policy) {
  const settings = Object.entries(policy.settings ?? /** @type {Record<string, Setting>} */ ({}));

  /** @type {(text: string) => ConfigOf<Settings>} */
  const parse = (text) => {
    const config = JSON.parse(text);
    for (const [name, setting] of settings) config[name] ??= setting.default;
    return config;
  };

  const describe = () => ({
    name: policy.name,
    version: policy.version,
    summary: policy.summary,
    hooks: HOOKS.filter((hook) => policy[hook]),
    settings: settings.map(([name, { kind, required = false, description }]) => {
      return { name, kind, required, description, extra: [] };
    }),
    reads: policy.reads ?? [],
    extra: [],
  });

  /** @param {string} config */
  const validate = (config) => answering(() => void policy.validate?.(parse(config)));

  /** @param {Wit.InstancesRequest} raw */
  const selectInstances = (raw) =>
    answering(() => {
      const request = {
        config: parse(raw.config),
        workloads: raw.workloads.map(toWorkload),
        catalog: toCatalog(raw.catalog),
        extra: toPairs(raw.extra),
      };
      return request.workloads.map((workload) => {
        const { tiers, reason = "" } = given(policy.instances?.(request, workload));
        return { tiers: tiers.map(ids), reason: String(reason), extra: [] };
      });
    });

  /** @param {Wit.MaintenanceRequest} raw */
  const checkMaintenance = (raw) =>
    answering(() => {
      const request = { ...toDisruption(raw), config: parse(raw.config), reason: raw.reason };
      return request.workloads.map((workload) => {
        const { allow, until, reason = "" } = given(policy.maintenance?.(request, workload));
        const seconds = until ? toSeconds(until) : null;
        return { allow: Boolean(allow), until: seconds, reason: String(reason), extra: [] };
      });
    });

  /** @param {Wit.ConsolidationRequest} raw */
  const reviewConsolidation = (raw) =>
    answering(() => {
      const disruption = toDisruption(raw);
      const request = {
        ...disruption,
        config: parse(raw.config),
        removed: raw.removed.map(toNode),
        added: raw.added.map(toNode),
        savingsPerHour: raw.savingsPerHour,
        recentEvictions: raw.recentEvictions.map(({ workload, at, extra }) => ({
          workload: disruption.workloads[workload],
          at: toDate(at),
          extra: toPairs(extra),
        })),
      };
      const { approve, reason = "" } = given(policy.consolidation?.(request));
      return { approve: Boolean(approve), reason: String(reason), extra: [] };
    });

  /** @param {Wit.PricingRequest} raw */
  const setPrices = (raw) =>
    answering(() => {
      const request = { config: parse(raw.config), catalog: toCatalog(raw.catalog), extra: toPairs(raw.extra) };
      return { perHour: given(policy.pricing?.(request)), extra: [] };
    });

  return {
    metadata: { describe, validate },
    instances: { selectInstances },
    maintenance: { checkMaintenance },
    consolidation: { reviewConsolidation },
    pricing: { setPrices },
  };
}

/**
 * Refuses the two slips that would otherwise read as "hold" or "veto" with no reason.
 * @template Answer
 * @param {Answer | undefined} answer
 * @returns {Answer}
 */
function given(answer) {
  if (answer instanceof Promise) throw new PolicyError("a hook cannot be async");
  if (!answer || typeof answer !== "object") throw new PolicyError(`the hook returned ${answer}, not an answer`);
  return answer;
}

/**
 * Names the likely slip, on which the engine would trap. Checking every id would be slow.
 * @param {number[]} tier
 * @returns {number[]}
 */
function ids(tier) {
  if (Array.isArray(tier) && (tier.length === 0 || Number.isInteger(tier[0]))) return tier;
  throw new PolicyError("a tier is an array of offering ids, such as `offering.id`");
}
