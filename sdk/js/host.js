// What the host offers: a log and time zones. The engine has no `Intl`.
/** @import { CivilTime, WallClock } from "./types.js" */

import host from "tenon:policy/host@1.1.0";
import { toDate, toSeconds } from "./convert.js";
import { asking } from "./errors.js";

/**
 * Top-level code runs at build time, without a host, so its lines wait for a call.
 * @type {[level: string, message: string][] | undefined}
 */
let waiting = [];

/** @type {() => void} */
export function openLog() {
  for (const [level, message] of waiting ?? []) host.log(level, message);
  waiting = undefined;
}

/**
 * Writes a line to the call's log.
 * @param {unknown} message
 * @param {"debug" | "info" | "warn" | "error"} level
 * @returns {void}
 */
export function log(message, level = "info") {
  if (waiting) waiting.push([level, String(message)]);
  else host.log(level, String(message));
}

/**
 * Reads `at` on the clocks of an IANA time zone, such as `Europe/Paris`.
 * @param {Date} at
 * @param {string} timeZone
 * @returns {CivilTime}
 */
export function toCivil(at, timeZone) {
  const seconds = toSeconds(at);
  return asking(() => host.toCivil(seconds, timeZone));
}

/**
 * The moment at which a time zone's clocks show `time`. A repeated time gives its first
 * occurrence; a skipped one moves forward by the length of the gap.
 * @param {WallClock} time
 * @param {string} timeZone
 * @returns {Date}
 */
export function toTimestamp(time, timeZone) {
  const civil = { ...time, weekday: 0, offsetSeconds: 0, extra: [] };
  return toDate(asking(() => host.toTimestamp(civil, timeZone)));
}
