// Write a Tenon policy in JavaScript: export the members of `definePolicy({ ... })`.
/// <reference path="./console.d.ts" />
/// <reference path="./wit.d.ts" />

export { definePolicy } from "./define.js";
export { PolicyError } from "./errors.js";
export { log, toCivil, toTimestamp } from "./host.js";
