import type { ClaudeClient } from '../claude';
import { assertOptions, EXPECT, isRecord } from '../core';
import type { Expectation } from '../core';
import type { ResumeOptions, RunOptions } from './options';

const RUN_OPTIONS = {
  context: EXPECT.anything,
  signal: {
    holds: (value) => value === null || typeof (value as AbortSignal).aborted === 'boolean',
    as: 'an AbortSignal, such as controller.signal',
  },
  approve: EXPECT.callback,
  maxTurns: { holds: (value) => (value as number) >= 1, as: '1 or more' },
  onEvent: EXPECT.callback,
  onState: EXPECT.callback,
} satisfies Record<keyof RunOptions, Expectation>;

// `run` lets the keys of `resume` pass, as the types do, so that one object can serve both.
const OPTIONS: Record<string, Expectation> = {
  ...RUN_OPTIONS,
  message: EXPECT.anything,
  decisions: EXPECT.anything,
  pending: EXPECT.anything,
  params: EXPECT.object,
} satisfies Record<keyof ResumeOptions, Expectation>;

/** Throws for a mistake in the arguments of `run` or `resume`, before anything is sent or run. */
export function checkArguments(client: ClaudeClient, params: unknown, options: unknown): void {
  if (typeof client?.messages?.create !== 'function') {
    throw new TypeError("The first argument must be the SDK's client, or client.beta.");
  }
  if (!isRecord(options)) throw new TypeError('The third argument must be an object of options.');
  assertOptions(options, OPTIONS);
  // There it would be stored and sent to the API, and a context may hold secrets.
  const misplaced = isRecord(params) && Object.keys(RUN_OPTIONS).find((name) => name in params);
  if (misplaced) {
    throw new TypeError(`${misplaced} is not one of the API's params. Move it to the options.`);
  }
}
