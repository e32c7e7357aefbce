// Carries failures between exceptions and the WIT's error results, which are thrown strings.

/** Refuses a config or fails a call, with exactly this message. */
export class PolicyError extends Error {
  name = "PolicyError";
}

/**
 * Runs an export. Whatever it throws becomes the error result, with the author's line that threw.
 * @template T
 * @param {() => T} run
 * @returns {T}
 */
export function answering(run) {
  try {
    return run();
  } catch (error) {
    if (error instanceof PolicyError) throw error.message;
    const place = error instanceof Error ? placeOf(error) : undefined;
    throw place ? `${error} (${place})` : String(error);
  }
}

/**
 * The innermost of the author's lines on the stack, whose own line numbers are the bundle's.
 * @param {Error} error
 * @returns {string | undefined}
 */
function placeOf(error) {
  /** @type {Partial<Record<string, string>>} */
  const places = JSON.parse("TENON_LINE_TABLE"); // bundle.js fills it in.
  const frames = [...(error.stack ?? "").matchAll(/:(\d+):\d+\)?$/gm)];
  return frames.map(([, line]) => places[line]).find(Boolean);
}

/**
 * Calls the host, and throws its error result as a `PolicyError`.
 * @template T
 * @param {() => T} call
 * @returns {T}
 */
export function asking(call) {
  try {
    return call();
  } catch (error) {
    throw new PolicyError(error instanceof Error ? error.message : String(error));
  }
}
