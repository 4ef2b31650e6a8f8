import { canonicalJson } from '../../core';
import type { Attempt } from '../attempt';
import { principalIfAny } from '../principal';

/**
 * A digest of who makes a call, of which tool and with what input. Outside a run a call's key is
 * Claude's id alone, which another call may have too. In a run the key is unique, and this is undefined.
 */
export function subjectOf(attempt: Attempt): string | undefined {
  const { settings, request, hooks, block } = attempt;
  if (request.call.key !== block.id) return undefined;
  const principal = principalIfAny(settings.options, hooks.context);
  // Loaded on first use, since importing it would slow every start.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  const text = canonicalJson([principal, block.name, block.input]);
  return hash.update(text).digest('base64url');
}
