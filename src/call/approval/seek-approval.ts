import { copyJson, idOf, isProgrammatic, isThenable, readDecision } from '../../core';
import type { Approval, CallReport, JsonObject } from '../../core';
import { withDeclaredKeysOnly } from '../../input';
import type { Attempt, ValidInput } from '../attempt';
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

  const question = { id: idOf(request.call), name: block.name, input: copyJson(reviewedInput) };
  let answer: unknown;
  try {
    hooks.onAsk?.(question);
    answer = await lifetime.wait(Promise.resolve(approve(question)), undefined);
  } catch (error) {
    return failedBeforeStart(attempt, error);
  }
  return { status: 'decided', reviewedInput, decision: readDecision(answer) };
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
