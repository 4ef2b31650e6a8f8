// An error that Claude may not read must still reach the developer: through `onError`, or in the log.
import { hasHiddenMessage, isToolError, stacksOf } from '../../core';
import type { Attempt } from '../attempt';

// A list of settled promises may hold thousands of errors, most of them alike.
const MAX_REPORTS_PER_RESULT = 10;

/** Logs an error as a process warning. Its message is only in the warning's `detail`. */
export function logError(what: string, error: unknown): void {
  process.emitWarning(what, { type: 'ToolhostWarning', detail: stacksOf(error) });
}

/** Logs an error if Claude does not get all of it, and there is no `onError` to get it instead. */
export function logIfHidden({ settings, block }: Attempt, error: unknown): void {
  const { onError, maskErrors } = settings.options;
  if (onError || !hasHiddenMessage(error, maskErrors)) return;
  logError(`Claude was not shown all of an error of ${block.name} (${block.id}).`, error);
}

/** Logs what `onError` threw. A `ToolError` is its answer, and no failure. */
export function logHookFailure({ block }: Attempt, error: unknown): void {
  if (!isToolError(error)) logError(`onError failed for a call of ${block.name}.`, error);
}

/** Passes on the hidden errors that a result holds. `onError` is not awaited, and cannot replace them. */
export function reporterOfHeldErrors(attempt: Attempt): (error: Error) => void {
  let reported = 0;
  return (error) => {
    const { onError, maskErrors } = attempt.settings.options;
    if (reported >= MAX_REPORTS_PER_RESULT || !hasHiddenMessage(error, maskErrors)) return;
    reported += 1;
    logIfHidden(attempt, error);
    new Promise((resolve) => resolve(onError?.(error, attempt.lifetime.ctx))).catch(
      (hookError: unknown) => logHookFailure(attempt, hookError),
    );
  };
}
