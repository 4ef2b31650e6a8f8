import { copyJson, isThenable, warn } from '../core';
import type { HostOptions, RunEvent } from '../core';

/** A listener that gets copies, and whose failures go no further, so that it cannot touch the run. */
export function isolated(
  host: HostOptions,
  listener: (event: RunEvent) => unknown,
): (event: RunEvent) => void {
  const onFailure = (error: unknown): void => warn(host, 'HOOK_FAILED', 'onEvent failed.', error);
  return (event) => {
    try {
      const sharesState = 'input' in event || 'result' in event || 'message' in event;
      const outcome = listener(sharesState ? copyJson(event) : event);
      if (isThenable(outcome)) outcome.then(undefined, onFailure);
    } catch (error) {
      onFailure(error);
    }
  };
}
