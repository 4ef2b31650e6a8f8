import { copyJson, isThenable, messageOf } from '../core';
import type { RunEvent } from '../core';

/** A listener that gets copies, and whose failures go no further, so that it cannot touch the run. */
export function isolated(listener: (event: RunEvent) => unknown): (event: RunEvent) => void {
  const warn = (error: unknown): void => process.emitWarning(`onEvent failed: ${messageOf(error)}`);
  return (event) => {
    try {
      const sharesState = 'input' in event || 'result' in event || 'message' in event;
      const outcome = listener(sharesState ? copyJson(event) : event);
      if (isThenable(outcome)) outcome.then(undefined, warn);
    } catch (error) {
      warn(error);
    }
  };
}
