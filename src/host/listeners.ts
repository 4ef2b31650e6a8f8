import { copyJson, isThenable, messageOf } from '../core';
import type { LoopEvent, RunEvent } from '../core';

const RUN_EVENTS = {
  text: true,
  thinking: true,
  message: true,
  tool_call: true,
  progress: true,
  tool_result: true,
  approval: true,
} satisfies Record<RunEvent['type'], true>;

/** A listener that gets copies, and whose failures go no further, so that it cannot touch the run. */
export function isolated<E extends { type: string }>(
  listener: (event: E) => unknown,
): (event: E) => void {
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

/** The listener of a `run` or `resume`, which gets only the events that its type promises. */
export function runListener(onEvent: (event: RunEvent) => unknown): (event: LoopEvent) => void {
  const emit = isolated(onEvent);
  return (event) => {
    if (event.type in RUN_EVENTS) emit(event as RunEvent);
  };
}
