import { describeError, hasHiddenMessage, ResumeError, RunError, warn } from '../../core';
import type { HostOptions, RunEvent } from '../../core';

/** Tells the app that a turn which no caller awaits has failed: by an event, or else by a warning. */
export function reportFailure(
  host: HostOptions,
  error: unknown,
  listener: ((event: RunEvent) => void) | undefined,
): void {
  if (listener) listener({ type: 'error', error: fitForEvent(error) });
  else warn(host, 'TURN_FAILED', 'A turn that a late result began has failed.', error);
}

// Apps pass events on to a page. A library's error, such as one from `params`, holds its request or its
// query in fields that JSON would write. JSON leaves `cause` out.
function fitForEvent(error: unknown): unknown {
  const isOwn = error instanceof RunError || error instanceof ResumeError;
  if (isOwn || !hasHiddenMessage(error)) return error;
  return new Error(describeError(error), { cause: error });
}
