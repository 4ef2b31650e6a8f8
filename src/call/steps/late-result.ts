import { types } from 'node:util';
import { toolResult, warn } from '../../core';
import type { AnsweredCall } from '../../core';
import type { Attempt } from '../attempt';
import { failedWhileRunning } from './failures';
import { serialised } from './invoke';

const ENDED =
  'The call has ended. Its result is withheld, because its tool has since been renamed or removed. Do not repeat the call to get it.';

/** Answers a deferred call as if its method had returned `value`, or thrown it if it is an `Error`. */
export async function answerWith(begun: Attempt, value: unknown): Promise<AnsweredCall> {
  // A tool that was disabled since it started still filters and caps its result.
  const tool = begun.settings.registry.entries.get(begun.block.name);
  const maxResultChars = tool?.options.maxResultChars ?? begun.maxResultChars;
  const attempt = { ...begun, tool, maxResultChars };
  try {
    if (types.isNativeError(value) || value instanceof Error) {
      return await failedWhileRunning(attempt, value);
    }
    return tool ? await serialised(attempt, value) : withoutResult(attempt);
  } finally {
    attempt.lifetime.close();
  }
}

// The tool may have had `returns`, which is gone with it. This is no error, since that would invite a retry.
function withoutResult({ settings, block }: Attempt): AnsweredCall {
  warn(
    settings.options,
    'RESULT_WITHHELD',
    `The late result of ${block.name} (${block.id}) is withheld, since the host has no tool of that name. Keep an old name, with isEnabled: () => false, until its open calls have ended.`,
  );
  return {
    status: 'answered',
    result: toolResult(block, ENDED, false),
    outcome: 'ok',
    repairs: [],
  };
}
