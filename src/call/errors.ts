import { clip, count, isThenable, isToolError, messageOf } from '../core';
import type { Reading } from '../input';
import type { HostOptions } from '../core';
import type { CallLifetime } from './lifetime';

const MASKED = 'The tool failed because of an internal error.';
const SPEECHLESS = 'The tool failed, and gave no reason.';
const ON_ERROR_TIMEOUT_MS = 5000;
const MAX_CAUSE_CHARS = 300;

/** What Claude is told of a thrown value, after `onError` and `maskErrors` have had their say. */
export async function shownMessage(
  error: unknown,
  { onError, maskErrors }: HostOptions,
  scope: CallLifetime,
): Promise<string> {
  try {
    if (isToolError(error)) return messageOf(error) || SPEECHLESS;
    const answer = onError?.(error, scope.ctx);
    const instead = isThenable(answer) ? await scope.wait(answer, ON_ERROR_TIMEOUT_MS) : answer;
    if (isToolError(instead)) return messageOf(instead) || SPEECHLESS;
    return maskErrors ? MASKED : messageOf(error) || SPEECHLESS;
  } catch (failure) {
    // The hook that failed may be the one that keeps secrets out of messages.
    return (isToolError(failure) && messageOf(failure)) || MASKED;
  }
}

/** Lists what is wrong with an input, a problem a line. */
export async function invalidInputMessage(
  reading: Reading,
  options: HostOptions,
  scope: CallLifetime,
): Promise<string> {
  const lines = ['Invalid input'];
  for (const { path, message, thrown } of reading.problems) {
    const cause = thrown
      ? ` (${clip(await shownMessage(thrown.error, options, scope), MAX_CAUSE_CHARS)})`
      : '';
    lines.push(`${path || 'input'}: ${message}${cause}`);
  }
  const unlisted = reading.problemCount - reading.problems.length;
  if (unlisted > 0) lines.push(`and ${count(unlisted, 'more problem')}`);
  return lines.join('\n');
}
