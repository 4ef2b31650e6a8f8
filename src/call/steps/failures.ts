import { ERROR_PREFIX, failedCall, isThenable, isToolError, MASKED } from '../../core';
import type { AnsweredCall, CallOutcome } from '../../core';
import { capText } from '../../output';
import type { Attempt } from '../attempt';
import { Interruption } from '../lifetime';
import { reportError, warnOfHookFailure } from './hidden-errors';
import { filteredMessage, resultSettings } from './result-settings';

const NO_REASON = 'The tool failed, and gave no reason.';
const ON_ERROR_TIMEOUT_MS = 5000;

/** An error result, within the tool's cap. */
export function failure(
  { block, maxResultChars }: Attempt,
  outcome: Exclude<CallOutcome, 'ok'>,
  message: string,
): AnsweredCall {
  return failedCall(block, outcome, capText(message, maxResultChars - ERROR_PREFIX.length));
}

/** The answer when the app's code failed before the method began. */
export async function failedBeforeStart(attempt: Attempt, error: unknown): Promise<AnsweredCall> {
  return error instanceof Interruption
    ? interrupted(attempt, error, 'before it began, and did not run.')
    : failure(attempt, 'error', `The call did not run: ${await errorText(attempt, error)}`);
}

/** The answer when the method or its middleware failed. */
export async function failedWhileRunning(attempt: Attempt, error: unknown): Promise<AnsweredCall> {
  return error instanceof Interruption
    ? interrupted(attempt, error, 'while it ran. It may have taken effect.')
    : failure(attempt, 'error', await errorText(attempt, error));
}

/** What Claude may be told of a thrown value, after `onError` and `maskErrors`. */
export async function errorText(attempt: Attempt, error: unknown): Promise<string> {
  let shown = error;
  try {
    const answer = reportError(attempt, error);
    const instead = isThenable(answer)
      ? await attempt.lifetime.wait(answer, ON_ERROR_TIMEOUT_MS)
      : answer;
    if (isToolError(instead)) shown = instead;
  } catch (hookError) {
    if (!(hookError instanceof Interruption)) warnOfHookFailure(attempt, hookError);
    // The hook that failed may be the one that keeps secrets out of messages.
    if (!isToolError(hookError)) return MASKED;
    shown = hookError;
  }
  const text = attempt.settings.serialiser.errorText(shown, resultSettings(attempt));
  return filteredMessage(attempt, text || NO_REASON);
}

function interrupted(
  { block, timeoutMs }: Attempt,
  { outcome }: Interruption,
  when: string,
): AnsweredCall {
  const what = outcome === 'timeout' ? `timed out after ${timeoutMs} ms` : 'was aborted';
  return failedCall(block, outcome, `The call ${what} ${when}`);
}
