import { canonicalJson, wellFormedCopy } from '../../core';
import type { Attempt } from '../attempt';
import { principalIfAny } from '../principal';

/** Whether a call's key is Claude's id alone, as it is outside a run. Any user's call may have it too. */
export function hasBareKey({ request, block }: Attempt): boolean {
  return request.call.key === block.id;
}

/**
 * A digest that tells a call from another with the same key. A run's key names its conversation, but
 * is not unique either: a reply that was never stored may have used the same id.
 */
export function subjectOf(attempt: Attempt): string {
  const { settings, hooks, block } = attempt;
  const principal = hasBareKey(attempt) ? principalIfAny(settings.options, hooks.context) : null;
  // Loaded on first use, since importing it would slow every start.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  // A store that holds UTF-8 gives a state back with its lone surrogates replaced.
  const text = canonicalJson([principal, ...wellFormedCopy([block.name, block.input])]);
  return hash.update(text).digest('base64url');
}
