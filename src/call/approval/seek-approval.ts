import { copyJson, idOf, isProgrammatic, isThenable, MAX_TIMER_MS, readDecision } from '../../core';
import { TOO_LATE, waitingSince } from '../../core';
import type { Approval, CallReport, JsonObject } from '../../core';
import { withDeclaredKeysOnly } from '../../input';
import type { Attempt, ValidInput } from '../attempt';
import { Interruption } from '../lifetime';
import { failedBeforeStart, failure } from '../steps/failures';

/** An inline approver's answer. */
export interface InlineDecision {
  status: 'decided';
  reviewedInput: JsonObject;
  decision: Approval;
}

/**
 * Gets a decision from the inline approver, or reports why there is none. Gives undefined if this
 * input needs no approval. Rejects only for a malformed decision.
 */
export async function seekApproval(
  attempt: Attempt,
  input: ValidInput,
): Promise<InlineDecision | CallReport | undefined> {
  const { request, hooks, lifetime, block } = attempt;
  try {
    // A call that was put up for approval still needs it, whatever a later deploy says of its tool.
    if (!request.call.reviewedInput && !(await needsApproval(attempt, input))) return undefined;
  } catch (error) {
    return failedBeforeStart(attempt, error);
  }

  const reviewedInput = copyJson(input.parsed.json);
  const { approve } = hooks;
  if (!approve || request.probe) {
    // The container that runs the code would expire long before a person answers.
    if (isProgrammatic(block) && !request.call.reviewedInput) {
      const advice =
        'This call needs approval, which code cannot wait for. Call the tool directly.';
      return failure(attempt, 'rejected', `${advice} It did not run.`);
    }
    if (request.canWait) return { status: 'pending', input: reviewedInput };
    const message = 'This call needs approval, and nobody can give it here. It did not run.';
    return failure(attempt, 'rejected', message);
  }

  const leftMs = timeLeftMs(attempt, input);
  const tooLate = { status: 'decided', reviewedInput, decision: TOO_LATE } as const;
  if (leftMs !== undefined && leftMs < 0) return tooLate;
  const question = { id: idOf(request.call), name: block.name, input: copyJson(reviewedInput) };
  let answer: unknown;
  try {
    hooks.onAsk?.(question);
    answer = await lifetime.wait(Promise.resolve(approve(question)), leftMs);
  } catch (error) {
    if (error instanceof Interruption && error.outcome === 'timeout') return tooLate;
    return failedBeforeStart(attempt, error);
  }
  return { status: 'decided', reviewedInput, decision: readDecision(answer) };
}

/** How long an approver still has. The time runs from when the call was first put up for approval. */
function timeLeftMs({ request, settings }: Attempt, { tool }: ValidInput): number | undefined {
  const timeoutMs =
    tool.options.approvalTimeoutMs ?? settings.options.approvalTimeoutMs ?? Infinity;
  if (timeoutMs === Infinity) return undefined;
  const since = waitingSince(request.call);
  return Math.min(timeoutMs - (since === undefined ? 0 : Date.now() - since), MAX_TIMER_MS);
}

/** Whether this input of a guarded call needs approval. Rejects if the tool's own function fails. */
export async function needsApproval(
  { lifetime, timeoutMs }: Attempt,
  { tool, parsed }: ValidInput,
): Promise<boolean> {
  const option = tool.options.needsApproval;
  if (typeof option !== 'function') return true;
  const answer = withDeclaredKeysOnly(tool.input, parsed, (input) => option(input, lifetime.ctx));
  return (isThenable(answer) ? await lifetime.wait(answer, timeoutMs) : answer) !== false;
}
