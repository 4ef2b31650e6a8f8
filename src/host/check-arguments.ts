import type { ClaudeClient } from '../claude';
import { checkOptions, EXPECT, isRecord, wholeNumber } from '../core';
import type { Expectation } from '../core';
import { LOOP_OPTIONS } from '../run';
import type { CallOptions, LongRunOptions, ResumeOptions, RunOptions } from './options';

/** What each of the {@link LongRunOptions} must be. */
export const LONG_RUN_OPTIONS = {
  ...LOOP_OPTIONS,
  maxTotalTokens: {
    holds: (value) => wholeNumber(1).holds(value) || EXPECT.callback.holds(value),
    as: 'a whole number from 1 up, or a function of the context',
  },
  output: {
    holds: (value) => typeof value === 'function' || (isRecord(value) && '~standard' in value),
    as: 'a DTO class or a Standard Schema',
  },
  requestOptions: {
    holds: (value) => isRecord(value) && value.signal === undefined,
    as: "the SDK's request options without a signal, which is an option of its own",
  },
  maxTurns: { holds: (value) => (value as number) >= 1, as: '1 or more' },
} satisfies Record<keyof LongRunOptions, Expectation>;

/** What the `signal` option must be. */
export const SIGNAL: Expectation = {
  holds: (value) => value === null || typeof (value as AbortSignal).aborted === 'boolean',
  as: 'an AbortSignal, such as controller.signal',
};

/** What each of the {@link CallOptions} must be. */
export const CALL_OPTIONS = {
  context: EXPECT.anything,
  signal: SIGNAL,
  approve: EXPECT.callback,
} satisfies Record<keyof CallOptions, Expectation>;

const RUN_OPTIONS = {
  ...CALL_OPTIONS,
  ...LONG_RUN_OPTIONS,
  onEvent: EXPECT.callback,
  onState: EXPECT.callback,
} satisfies Record<keyof RunOptions, Expectation>;

const RESUME_OPTIONS = {
  ...RUN_OPTIONS,
  message: EXPECT.anything,
  decisions: EXPECT.anything,
  results: EXPECT.anything,
  pending: EXPECT.anything,
  params: EXPECT.object,
} satisfies Record<keyof ResumeOptions, Expectation>;

/** Throws for a mistake in the arguments of `run` or `resume`, before anything is sent or run. */
export function checkArguments(
  method: 'run' | 'resume',
  client: ClaudeClient,
  params: unknown,
  options: unknown,
): void {
  if (!isClient(client)) {
    throw new TypeError("The first argument must be the SDK's client, or client.beta.");
  }
  checkOptions(options, method === 'run' ? RUN_OPTIONS : RESUME_OPTIONS, method);
  checkParams(params);
}

/** Whether a value has the shape of the SDK's client. */
export function isClient(client: ClaudeClient): boolean {
  return typeof client?.messages?.create === 'function';
}

/** Throws for an option among the params. It would be stored and sent, and a context may hold secrets. */
export function checkParams(params: unknown): void {
  const misplaced = isRecord(params) && Object.keys(RUN_OPTIONS).find((name) => name in params);
  if (misplaced) {
    throw new TypeError(`${misplaced} is not one of the API's params. Move it to the options.`);
  }
}

/** Throws for `tools({ context })`. Each `isEnabled` would read the wrapper, and might allow it. */
export function checkContext(context: unknown): void {
  const keys = isRecord(context) ? Object.keys(context) : [];
  if (keys.includes('context') && keys.every((key) => Object.hasOwn(RUN_OPTIONS, key))) {
    throw new TypeError(
      'host.tools() takes the context itself: write tools(context), not tools({ context }).',
    );
  }
}
