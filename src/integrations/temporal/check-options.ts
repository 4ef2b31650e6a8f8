import { isRecord, quote } from '../../core';
import type { ConversationOptions } from './types';

const LEAST = { maxTurns: 1, keepOpenMs: 0, heartbeatTimeoutMs: 1000 } as const;

/** Throws for an option that the workflow could not follow. */
export function checkOptions(options: ConversationOptions): void {
  for (const [name, least] of Object.entries(LEAST)) {
    const value = options[name as keyof typeof LEAST];
    if (value !== undefined && !(Number.isSafeInteger(value) && value >= least)) {
      throw new TypeError(
        `${name} must be a whole number, ${least} or more, but got ${quote(value)}.`,
      );
    }
  }
  const { toolQueues = {} } = options;
  const isName = (queue: unknown): boolean => typeof queue === 'string' && queue !== '';
  if (!isRecord(toolQueues) || !Object.values(toolQueues).every(isName)) {
    throw new TypeError('toolQueues must map tool names to the names of task queues.');
  }
}
