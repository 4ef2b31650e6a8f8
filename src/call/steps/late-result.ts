import { types } from 'node:util';
import type { AnsweredCall } from '../../core';
import type { Attempt } from '../attempt';
import { failedWhileRunning } from './failures';
import { serialised } from './invoke';

/** Answers a deferred call as if its method had returned `value`, or thrown it if it is an `Error`. */
export async function answerWith(attempt: Attempt, value: unknown): Promise<AnsweredCall> {
  // A tool that was disabled since it started still filters its result through `returns`.
  const tool = attempt.settings.registry.entries.get(attempt.block.name);
  try {
    if (types.isNativeError(value) || value instanceof Error) {
      return await failedWhileRunning(attempt, value);
    }
    return await serialised({ ...attempt, tool }, value);
  } finally {
    attempt.lifetime.close();
  }
}
