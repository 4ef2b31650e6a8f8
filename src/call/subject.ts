import { canonicalJson, wellFormedCopy } from '../core';
import type { Call, HostOptions } from '../core';
import { principalIfAny } from './principal';

// 96 bits. Services limit the length of a key, and the rest of it is already almost unique.
const KEY_DIGEST_CHARS = 16;

/** Whether a call's key is Claude's id alone, as it is outside a run. Any user's call may have it too. */
export function hasBareKey({ key, block }: Call): boolean {
  return key === block.id;
}

/**
 * A digest that tells a call from another with the same key. A run's key names its conversation, but
 * is not unique either: a reply that was never stored may have used the same id.
 */
export function subjectOf(call: Call, options: HostOptions, context: unknown): string {
  const { name, input } = call.block;
  const principal = hasBareKey(call) ? principalIfAny(options, context) : null;
  // Loaded on first use, since importing it would slow every start.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  // A store that holds UTF-8 gives a state back with its lone surrogates replaced.
  const text = canonicalJson([principal, ...wellFormedCopy([name, input])]);
  return hash.update(text).digest('base64url');
}

/** The value of `ctx.idempotencyKey`: the same for each attempt of a call, and different for any other call. */
export function idempotencyKeyOf(call: Call, options: HostOptions, context: unknown): string {
  if (call.idempotencyKey) return call.idempotencyKey;
  return `${call.key}:${subjectOf(call, options, context).slice(0, KEY_DIGEST_CHARS)}`;
}
