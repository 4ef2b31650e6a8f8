import { ignoreRejection } from '../core';
import type { HostOptions } from '../core';

/** Who owns the conversations of `context`; undefined if the host has no `principal`. */
export function principalOf({ principal }: HostOptions, context: unknown): string | undefined {
  if (!principal) return undefined;
  const owner: unknown = ignoreRejection(principal(context));
  if ((typeof owner === 'string' && owner !== '') || Number.isFinite(owner)) return String(owner);
  throw new TypeError(
    'principal must return a string or a number that names the owner, and cannot be async.',
  );
}

/** The same for a single call, whose context need not name an owner. */
export function principalIfAny(options: HostOptions, context: unknown): string | undefined {
  try {
    return principalOf(options, context);
  } catch {
    return undefined;
  }
}
