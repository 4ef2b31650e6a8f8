import { isProgrammatic, wouldOverlap } from '../../core';
import type { AnsweredCall } from '../../core';
import type { Attempt } from '../attempt';
import { pause } from '../timers';
import { failure } from './failures';

// Enough for a method that obeys its signal to stop.
const STOPPING_MS = 50;

/** The answer to a call whose caller `allowedCallers` leaves out. The API does not enforce that. */
export function wrongCaller(attempt: Attempt): AnsweredCall | undefined {
  const { tool, block } = attempt;
  const allowed = tool?.definition.allowed_callers;
  // Only a call from Claude has a caller.
  if (!allowed || !block.caller) return undefined;
  const kind = isProgrammatic(block) ? 'code_execution' : block.caller.type;
  if (allowed.some((caller) => caller.startsWith(kind))) return undefined;
  const [wrong, right] = isProgrammatic(block)
    ? ['from code', 'directly']
    : ['directly', 'from code'];
  const message = `This tool cannot be called ${wrong}, so it did not run. Call it ${right}.`;
  return failure(attempt, 'rejected', message);
}

/** The answer to a sequential call while an earlier one runs on past its timeout. */
export function overlap(attempt: Attempt): AnsweredCall | undefined {
  const scope = scopeOf(attempt);
  const earlier = scope && attempt.settings.overrunning.get(scope);
  return earlier ? wouldOverlap(attempt.block, earlier) : undefined;
}

/** After a sequential call's timeout, holds later calls back until its method stops. */
export async function noteOverrun(attempt: Attempt, answer: AnsweredCall): Promise<void> {
  const { lifetime, settings, block } = attempt;
  if (lifetime.abandoned) await pause(lifetime.abandoned, STOPPING_MS);
  if (!lifetime.abandoned) return;
  answer.isStillRunning = true;
  const scope = scopeOf(attempt);
  if (!scope) return;
  settings.overrunning.set(scope, block.name);
  void lifetime.abandoned.then(() => settings.overrunning.delete(scope));
}

function scopeOf({ tool, request, hooks }: Attempt): string | undefined {
  return tool?.options.sequential ? (request.conversationId ?? hooks.scope) : undefined;
}
