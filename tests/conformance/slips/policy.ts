// Takes the place of a new project's policy.js. js.yaml names its lines.
import { greet } from "greeter";
import { definePolicy } from "./sdk/index.js";
import type { Permission } from "./sdk/types.js";

console.log("at the top level");

export const { metadata, instances, maintenance, consolidation, pricing } = definePolicy({
  name: "slips",
  version: "1.0.0",
  summary: "Makes the slip that its data names.",
  maintenance({ data }, workload): Permission {
    console.log("%s of", "pods", workload.pods);
    greet(data.name);
    if (data.answer === undefined) throw new RangeError("no answer");
    return JSON.parse(data.answer);
  },
  limits: ({ data }) => JSON.parse(data.answer ?? "{}"),
});
