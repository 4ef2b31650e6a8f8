import { copyJson, count } from '../../../core';
import type { JsonObject } from '../../../core';

/** Temporal's limit is 2 MiB. The rest is left for metadata and a codec. */
export const MAX_PAYLOAD_BYTES = 2_000_000;
// Deeper than any input that the loop accepts, and too shallow to overflow the stack.
const MAX_DEPTH = 600;

/** The size of a value as JSON. */
export function payloadBytes(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
}

/** Why Temporal would refuse `value` as a payload, as the end of a sentence; undefined if it fits. */
export function oversize(value: unknown): string | undefined {
  const bytes = payloadBytes(value);
  if (bytes <= MAX_PAYLOAD_BYTES) return undefined;
  return `has ${count(bytes, 'byte')}, over the limit of ${count(MAX_PAYLOAD_BYTES, 'byte')} for a Temporal payload`;
}

/** A copy of JSON data, with null in place of whatever is nested too deeply for a payload. */
export function truncateDepth<T>(value: T, depth = 0): T {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH) return null as T;
  if (Array.isArray(value)) return value.map((item) => truncateDepth(item, depth + 1)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, truncateDepth(child, depth + 1)]),
  ) as T;
}

/** Throws for a parameter that the loop takes in a process, but cannot honour in a workflow. */
export function checkParams(params: unknown): void {
  if ((params as JsonObject | undefined)?.fallback_credit_token) {
    throw new TypeError(
      `A workflow cannot take the "fallback_credit_token" parameter, since the history would store it and a retry would spend it again.`,
    );
  }
}

/** Throws for a client's input that must not, or cannot, go into a workflow's history. */
export function checkSendable(input: { params?: object }): void {
  checkParams(input.params);
  const servers = (input.params as JsonObject | undefined)?.mcp_servers;
  if (Array.isArray(servers) && (servers as JsonObject[]).some((one) => one.authorization_token)) {
    throw new TypeError(
      "An authorization_token in mcp_servers would be stored in the workflow's history. Leave it out, and give toolhostActivities an mcpToken.",
    );
  }
  if (isTooDeep(input)) {
    throw new RangeError(`The input is nested more than ${MAX_DEPTH} levels deep.`);
  }
  const excess = oversize(input);
  if (excess)
    throw new RangeError(
      `The input ${excess}. Send large documents by file id, and keep only ids in a context.`,
    );
}

function isTooDeep(input: object): boolean {
  try {
    return JSON.stringify(truncateDepth(copyJson(input))) !== JSON.stringify(input);
  } catch (error) {
    // The stack overflowed. A cycle or a BigInt is a TypeError, with a clear message of its own.
    if ((error as Error).name === 'RangeError') return true;
    throw error;
  }
}
