// Turns an author's policy into the exports of the WIT world.
/** @import { ConfigOf, Policy, Selection, Setting } from "./types.js" */

import { toCatalog, toDate, toDisruption, toExtras, toNode, toPairs, toSeconds, toWorkload } from "./convert.js";
import { answering, PolicyError } from "./errors.js";
import { log, openLog } from "./host.js";

const HOOKS = /** @type {const} */ (["instances", "maintenance", "consolidation", "pricing", "limits"]);

/** The bundle exports this, and `definePolicy` fills it in. */
export const limits = {};

/**
 * Defines a policy. Its module exports `metadata`, `instances`, `maintenance`, `consolidation` and
 * `pricing` from the result, whichever hooks it has.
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
  const validate = (config) => serving(() => void policy.validate?.(parse(config)));

  /** @param {Wit.InstancesRequest} raw */
  const selectInstances = (raw) =>
    serving(() => {
      const request = {
        config: parse(raw.config),
        workloads: raw.workloads.map(toWorkload),
        catalog: toCatalog(raw.catalog),
        ...toExtras(raw),
      };
      return request.workloads.map((workload) => {
        const answer = given(policy.instances?.(request, workload));
        checkKeys(answer, ["tiers", "reason", "scores", "typeScores"]);
        return { tiers: answer.tiers.map(ids), reason: String(answer.reason ?? ""), extra: scoresOf(answer) };
      });
    });

  /** @param {Wit.MaintenanceRequest} raw */
  const checkMaintenance = (raw) =>
    serving(() => {
      const request = { ...toDisruption(raw), config: parse(raw.config), reason: raw.reason };
      return request.workloads.map((workload) => {
        const answer = given(policy.maintenance?.(request, workload));
        checkKeys(answer, ["allow", "reason", "until"]);
        const { allow, until, reason = "" } = answer;
        if (until && Number.isNaN(Number(until))) throw new PolicyError("`until` is not a valid Date");
        const seconds = until ? toSeconds(until) : null;
        return { allow: decision("allow", allow), until: seconds, reason: String(reason), extra: [] };
      });
    });

  /** @param {Wit.ConsolidationRequest} raw */
  const reviewConsolidation = (raw) =>
    serving(() => {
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
      const answer = given(policy.consolidation?.(request));
      checkKeys(answer, ["approve", "reason"]);
      const { approve, reason = "" } = answer;
      return { approve: decision("approve", approve), reason: String(reason), extra: [] };
    });

  /** @param {Wit.PricingRequest} raw */
  const setPrices = (raw) =>
    serving(() => {
      const request = { config: parse(raw.config), catalog: toCatalog(raw.catalog), ...toExtras(raw) };
      return { perHour: given(policy.pricing?.(request)), extra: [] };
    });

  /** @param {Wit.LimitsRequest} raw */
  const stateLimits = (raw) =>
    serving(() => {
      const request = { config: parse(raw.config), namespace: raw.namespace, ...toExtras(raw) };
      const { evictionsPerHour, dollarsPerHour, onDemandPercent, ...rest } = given(policy.limits?.(request));
      const [unknown] = Object.keys(rest);
      if (unknown) {
        throw new PolicyError(`\`${unknown}\` is not a limit; use evictionsPerHour, dollarsPerHour or onDemandPercent`);
      }
      const named = Object.entries({
        "evictions-per-hour": evictionsPerHour,
        "dollars-per-hour": dollarsPerHour,
        "on-demand-percent": onDemandPercent,
      });
      return named.flatMap(([name, most]) => (most === undefined ? [] : [{ name, value: Number(most), extra: [] }]));
    });

  return {
    metadata: { describe, validate },
    instances: { selectInstances },
    maintenance: { checkMaintenance },
    consolidation: { reviewConsolidation },
    pricing: { setPrices },
    limits: Object.assign(limits, { stateLimits }),
  };
}

/** @type {typeof answering} */
function serving(run) {
  openLog();
  return answering(run);
}

/**
 * A misspelt key would otherwise be dropped in silence.
 * @param {object} answer
 * @param {string[]} keys The first is required.
 * @returns {void}
 */
function checkKeys(answer, keys) {
  const unknown = Object.keys(answer).find((key) => !keys.includes(key));
  if (!(keys[0] in answer)) {
    throw new PolicyError(`the answer needs the key \`${keys[0]}\`${unknown ? `, not \`${unknown}\`` : ""}`);
  }
  if (unknown) log(`the answer's \`${unknown}\` is ignored; its keys are ${keys.join(", ")}`, "warn");
}

/**
 * Any text would count as true, even "false".
 * @type {(key: string, value: unknown) => boolean}
 */
function decision(key, value) {
  if (typeof value === "string") throw new PolicyError(`\`${key}\` is true or false, not the text "${value}"`);
  return Boolean(value);
}

/** @type {(selection: Selection) => Wit.Pairs} */
function scoresOf({ scores, typeScores }) {
  /** @type {Wit.Pairs} */
  const extra = [];
  if (scores) extra.push(["scores", scores.join(",")]);
  if (typeScores) extra.push(["type-scores", typeScores.join(",")]);
  return extra;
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
