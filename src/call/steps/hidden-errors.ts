// An error that Claude may not read must still reach the developer: through `onError`, or as a warning.
import { hasHiddenMessage, isToolError, warn } from '../../core';
import type { Attempt } from '../attempt';

// A list of settled promises may hold thousands of errors, most of them alike.
const MAX_REPORTS_PER_RESULT = 10;

/** Gives an error to `onError`, and returns its answer. Without that hook, a hidden error is a warning. */
export function reportError({ settings, block, lifetime }: Attempt, error: unknown): unknown {
  const { onError, maskErrors } = settings.options;
  if (!onError && hasHiddenMessage(error, maskErrors)) {
    const message = `Claude was not shown all of an error of ${block.name} (${block.id}).`;
    warn(settings.options, 'ERROR_HIDDEN', message, error);
  }
  return isToolError(error) ? undefined : onError?.(error, lifetime.ctx);
}

/** Warns of what `onError` threw. A `ToolError` is its answer, and no failure. */
export function warnOfHookFailure({ settings, block }: Attempt, error: unknown): void {
  if (isToolError(error)) return;
  warn(settings.options, 'HOOK_FAILED', `onError failed for a call of ${block.name}.`, error);
}

/** Passes on the hidden errors that a result holds. `onError` is not awaited, and cannot replace them. */
export function reporterOfHeldErrors(attempt: Attempt): (error: Error) => void {
  let reported = 0;
  return (error) => {
    const { maskErrors } = attempt.settings.options;
    if (reported >= MAX_REPORTS_PER_RESULT || !hasHiddenMessage(error, maskErrors)) return;
    reported += 1;
    new Promise((resolve) => resolve(reportError(attempt, error))).catch((hookError: unknown) =>
      warnOfHookFailure(attempt, hookError),
    );
  };
}
