// The globals that the engine lacks and that packages expect. bundle.js puts them in scope.

import { log } from "./host.js";

/** Pods and workloads refer to each other, so nesting is cut off. */
const DEPTH = 3;

/** @type {(value: unknown, depth?: number) => string} */
function show(value, depth = 0) {
  if (typeof value === "string") return depth === 0 ? value : JSON.stringify(value);
  if (typeof value === "function") return "[Function]";
  if (typeof value !== "object" || value === null || value instanceof Error || value instanceof RegExp) {
    return String(value);
  }
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (depth === DEPTH) return "...";
  if (Array.isArray(value) || value instanceof Set || value instanceof Map) {
    return `[${[...value].map((item) => show(item, depth + 1)).join(", ")}]`;
  }
  const fields = Object.entries(value).map(([key, item]) => `${key}: ${show(item, depth + 1)}`);
  return `{${fields.join(", ")}}`;
}

/** @type {(values: unknown[]) => string} */
function format(values) {
  const [first, ...rest] = values;
  if (typeof first !== "string") return values.map((value) => show(value)).join(" ");
  const filled = first.replace(/%[sdifjoO]/g, (mark) => (rest.length > 0 ? show(rest.shift()) : mark));
  return [filled, ...rest.map((value) => show(value))].join(" ");
}

/** @type {(level: Parameters<typeof log>[1]) => (...values: unknown[]) => void} */
const writer =
  (level) =>
  (...values) =>
    log(format(values), level);

/** @type {Console} */
export const console = {
  debug: writer("debug"),
  trace: writer("debug"),
  log: writer("info"),
  info: writer("info"),
  dir: writer("info"),
  table: writer("info"),
  warn: writer("warn"),
  error: writer("error"),
};

/** Packages look here for their debugging switches. */
export const process = { env: {} };
