// Judges requests against an IAM policy, by their actions, resources and conditions.
//
// Reads {policy, needs} from standard input. Prints the needs that are denied, and the statements that none depends on.
import { createRequire } from "node:module";
import { stdin, stdout } from "node:process";
import { text } from "node:stream/consumers";

const require = createRequire(`${import.meta.dirname}/../../.tools/iam/`);
const { runSimulation } = require("@cloud-copilot/iam-simulate");

const ACCOUNT = "123456789012";

async function allows(statements, { action, resource, context }) {
  const simulation = {
    identityPolicies: [{ name: "tenon", policy: { Version: "2012-10-17", Statement: statements } }],
    serviceControlPolicies: [],
    resourceControlPolicies: [],
    request: {
      principal: `arn:aws:iam::${ACCOUNT}:role/tenon`,
      action,
      resource: { resource, accountId: ACCOUNT },
      contextVariables: { "aws:RequestedRegion": "us-east-1", ...context },
    },
  };
  const response = await runSimulation(simulation, {});
  if (response.resultType === "error") {
    throw new Error(`${action} on ${resource}: ${JSON.stringify(response.errors)}`);
  }
  return response.overallResult === "Allowed";
}

// The simulator knows no parameter without an account, as AWS's public ones are. So they get a made-up one.
const question = (await text(stdin)).replaceAll(/(:ssm:[^:"]*):(:parameter)/g, "$1:000000000000$2");
const { policy, needs } = JSON.parse(question);
const denied = [];
const needed = new Set();
for (const need of needs) {
  const granting = [];
  for (const statement of policy.Statement.filter((it) => it.Action.includes(need.action))) {
    if (await allows([statement], need)) granting.push(statement.Sid);
  }
  if (granting.length === 0) denied.push(need);
  if (granting.length === 1) needed.add(granting[0]);
}
const needless = policy.Statement.map((it) => it.Sid).filter((name) => !needed.has(name));
stdout.write(JSON.stringify({ denied, needless }));
