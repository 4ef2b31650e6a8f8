import { failedCall } from '../../core';
import type { AnsweredCall, ToolUse } from '../../core';

/** The answer to a call in a reply that did not stop for tools; undefined if it did. */
export function answerForStop(block: ToolUse, stopReason: string | null): AnsweredCall | undefined {
  if (stopReason === 'tool_use') return undefined;
  if (stopReason === 'max_tokens') {
    return failedCall(
      block,
      'invalid',
      'The call was cut off by max_tokens, and did not run. Send it again, shorter or in parts.',
    );
  }
  return failedCall(
    block,
    'invalid',
    `The call did not run, since the reply's stop reason was ${stopReason}.`,
  );
}
