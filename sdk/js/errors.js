// Carries failures between exceptions and the WIT's error results, which are thrown strings.

/** Refuses a config or fails a call, with exactly this message. */
export class PolicyError extends Error {
  name = "PolicyError";
}

/**
 * Runs an export. Whatever it throws becomes the error result, with the function that threw.
 * @template T
 * @param {() => T} run
 * @returns {T}
 */
export function answering(run) {
  try {
    return run();
  } catch (error) {
    if (error instanceof PolicyError) throw error.message;
    // The stack's line numbers are the bundle's, so they would mislead.
    const thrower = error instanceof Error ? error.stack?.match(/at (\w+) /)?.[1] : undefined;
    throw thrower ? `${error} (in ${thrower})` : String(error);
  }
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
