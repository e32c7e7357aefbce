import { definePolicy, PolicyError, toCivil, toTimestamp } from "./sdk/index.js";

// Keep all five exports, whichever hooks the policy has.
export const { metadata, instances, maintenance, consolidation, pricing } = definePolicy({
  name: "{{name}}",
  version: "0.1.0",
  summary: "Prefers recent Arm types, and holds pods during office hours.",
  settings: {
    minGeneration: { kind: "integer", default: 6, description: "The oldest generation to launch." },
    timeZone: { kind: "string", default: "UTC", description: "The time zone of the office." },
  },

  validate(config) {
    if (config.minGeneration < 0) throw new PolicyError("minGeneration: must not be negative");
  },

  instances({ config, catalog }) {
    const oldest = config.minGeneration;
    const arm = catalog.whereType((type) => type.generation >= oldest && type.architecture === "arm64");
    const rest = catalog.whereType((type) => type.generation >= oldest && type.architecture !== "arm64");
    return { tiers: [arm, rest], reason: `generation ${oldest} or later` };
  },

  maintenance({ config, now }) {
    const local = toCivil(now, config.timeZone);
    if (local.weekday > 5 || local.hour < 9 || local.hour >= 18) return { allow: true };
    const evening = toTimestamp({ ...local, hour: 18, minute: 0, second: 0 }, config.timeZone);
    return { allow: false, reason: "office hours", until: evening };
  },
});
