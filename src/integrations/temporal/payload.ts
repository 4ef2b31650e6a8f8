import { count } from '../../core';

// Temporal's limit is 2 MiB. The rest is left for metadata and a codec.
const MAX_PAYLOAD_BYTES = 2_000_000;

/** Why Temporal would refuse `value` as a payload, as the end of a sentence; undefined if it fits. */
export function oversize(value: unknown): string | undefined {
  const bytes = new TextEncoder().encode(JSON.stringify(value)).length;
  if (bytes <= MAX_PAYLOAD_BYTES) return undefined;
  return `has ${count(bytes, 'byte')}, over the limit of ${count(MAX_PAYLOAD_BYTES, 'byte')} for a Temporal payload`;
}
