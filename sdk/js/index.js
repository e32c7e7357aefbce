// Write a Tenon policy in JavaScript: export the five members of `definePolicy({ ... })`.
/// <reference path="./wit.d.ts" />

export { definePolicy } from "./define.js";
export { PolicyError } from "./errors.js";
export { log, toCivil, toTimestamp } from "./host.js";
