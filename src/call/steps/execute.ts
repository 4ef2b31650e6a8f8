import { copyJson, unknownOutcome, withEditNote, withNote } from '../../core';
import type { AnsweredCall, DeferredCall } from '../../core';
import { capText } from '../../output';
import { isEdited, noteOfEdit } from '../approval/edited-input';
import type { Attempt, ClearedCall } from '../attempt';
import { noteOverrun, overlap } from './admission';
import { invoke } from './invoke';
import { filteredMessage } from './result-settings';

/** Runs a call that needs no further decision, or answers why it cannot run. It never rejects. */
export async function execute(
  attempt: Attempt,
  { checked, review, isRetry }: ClearedCall,
): Promise<AnsweredCall | DeferredCall> {
  const { block, lifetime, hooks, request } = attempt;
  const { decision } = review;
  attempt.decision = decision;
  const input = checked.status === 'valid' ? checked.parsed.json : decision?.input;
  const edit = input && isEdited(attempt, review) ? await noteOfEdit(attempt, input) : undefined;
  const obstacle = checked.status === 'valid' ? overlap(attempt) : checked;
  // "It did not run" would be untrue of a call that an earlier attempt may have run.
  if (isRetry && (obstacle || isUnsafeToRetry(attempt))) {
    return withNote(unknownOutcome(block), edit);
  }
  if (checked.status !== 'valid' || obstacle) return obstacle as AnsweredCall;

  lifetime.ctx.approval = decision && copyJson(decision);
  if (!lifetime.isOver) hooks.onStart?.(edit);
  const answer = await invoke(attempt, checked);
  answer.repairs = checked.parsed.repairs;
  if (lifetime.abandoned && checked.tool.options.sequential) await noteOverrun(attempt, answer);
  if (lifetime.deferral === undefined || !request.canStayOpen || answer.outcome !== 'ok') {
    return withNote(answer, edit);
  }
  const text = await filteredMessage(attempt, String(lifetime.deferral));
  const note = capText(text, attempt.maxResultChars);
  return { status: 'deferred', note: edit ? (withEditNote(note, edit) as string) : note };
}

/** Has the caller store that a call starts, so that a crash cannot hide it. */
export async function storeStart(
  { hooks }: Attempt,
  { checked, review: { reviewedInput, decision } }: ClearedCall,
): Promise<void> {
  if (checked.status !== 'valid' || hooks.signal?.aborted) return;
  await hooks.onCleared?.({ reviewedInput, decision });
}

/** Whether running the call a second time could repeat its effect. */
export function isUnsafeToRetry({ tool }: Attempt): boolean {
  return tool?.options.idempotent !== true;
}
