import { assertOptions, count, EXPECT, isRecord, wholeNumber } from '../../../core';
import type { Expectation, RunParams } from '../../../core';
import { payloadBytes } from './payload';

/** How a conversation runs. All of it is stored in the workflow's history. */
export interface ConversationOptions<C = unknown> {
  /** What tools get as `ctx.context`. It travels as JSON, so it should hold ids, and no secrets. */
  context?: C;
  /** By tool name, the task queue that serves it. Default: the workflow's own. */
  toolQueues?: Record<string, string>;
  /** The most requests between one `resume` and the next. Default: 20. */
  maxTurns?: number;
  /** How long to wait for a `resume` once a turn has ended or failed. Default: 0. */
  keepOpenMs?: number;
  /** How long a worker may be silent before its activity counts as lost. Default: 30,000. */
  heartbeatTimeoutMs?: number;
}

/** The argument of the workflow. */
export interface ConversationInput<C = unknown> extends ConversationOptions<C> {
  params: RunParams;
}

const MAX_CONTEXT_BYTES = 400_000;

// JSON has no Infinity.
function finiteNumber(least: number): Expectation {
  const whole = wholeNumber(least);
  return { ...whole, holds: (value) => Number.isSafeInteger(value) && whole.holds(value) };
}

const OPTIONS = {
  context: EXPECT.anything,
  toolQueues: {
    holds: (value) => isRecord(value) && Object.values(value).every(EXPECT.text.holds),
    as: 'an object that maps tool names to the names of task queues',
  },
  maxTurns: finiteNumber(1),
  keepOpenMs: finiteNumber(0),
  heartbeatTimeoutMs: finiteNumber(1000),
} satisfies Record<keyof ConversationOptions, Expectation>;

/** Throws for an unknown option, an invalid value, or a context that is too large. */
export function checkOptions(options: ConversationOptions): void {
  assertOptions(options, OPTIONS);
  const bytes = payloadBytes(options.context ?? null);
  if (bytes > MAX_CONTEXT_BYTES) {
    throw new RangeError(
      `The context has ${count(bytes, 'byte')}, over the limit of ${count(MAX_CONTEXT_BYTES, 'byte')}. It is stored again with every request and call, so put ids in it and load the rest in your tools.`,
    );
  }
}

/**
 * The only check that workflow code makes. Stored histories replay against it, so it cannot become
 * stricter: new checks go in {@link checkOptions}, which the first activity calls.
 */
export function checkKnownOptions(options: ConversationOptions): void {
  const { maxTurns, keepOpenMs, heartbeatTimeoutMs, toolQueues } = options;
  assertOptions({ maxTurns, keepOpenMs, heartbeatTimeoutMs, toolQueues }, OPTIONS);
}
