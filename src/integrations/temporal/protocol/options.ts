import { checkOptions, EXPECT, isRecord, wholeNumber } from '../../../core';
import type { Expectation, RunParams } from '../../../core';
import type { LongRunOptions } from '../../../internal';
import { LOOP_OPTIONS } from '../../../run';

/** The SDK's request options that are plain JSON. They are stored in the history, so they must hold no secrets. */
export interface StoredRequestOptions {
  headers?: Record<string, string | null>;
  query?: Record<string, string | number | boolean>;
  timeout?: number;
  maxRetries?: number;
}

/** How a conversation runs. All of it is stored in the workflow's history. */
export interface ConversationOptions<C = unknown> extends Omit<
  LongRunOptions,
  'output' | 'requestOptions' | 'maxTotalTokens'
> {
  /** For the whole conversation. At this many tokens it stops, with the reason `token_limit`. */
  maxTotalTokens?: number;
  /** What tools get as `ctx.context`. It travels as JSON, so an instance of a class or a secret in it is refused. */
  context?: C;
  /** By tool name, the task queue that serves it. Default: the workflow's own. */
  toolQueues?: Record<string, string>;
  /** How long to wait for a `resume` once a turn has ended or failed. Default: 0. */
  keepOpenMs?: number;
  /** How long a worker may be silent before its activity counts as lost. Default: 30,000. */
  heartbeatTimeoutMs?: number;
  /** The type of the final answer, by its name in the `outputs` option of `toolhostActivities`. */
  output?: string;
  /** The SDK's options for each request. */
  requestOptions?: StoredRequestOptions;
}

/** The argument of the workflow. */
export interface ConversationInput<C = unknown> extends ConversationOptions<C> {
  params: RunParams;
}

// JSON has no Infinity.
function finiteNumber(least: number): Expectation {
  const whole = wholeNumber(least);
  return { ...whole, holds: (value) => Number.isSafeInteger(value) && whole.holds(value) };
}

// JSON would empty a Map or a Headers object.
function mapOf(holds: (value: unknown) => boolean, as: string): Expectation {
  return {
    holds: (map) => isRecord(map) && !(Symbol.iterator in map) && Object.values(map).every(holds),
    as,
  };
}

// Others belong on the worker's client. Here, `path` would let whoever starts a workflow send the worker's key elsewhere.
const REQUEST_OPTIONS = {
  headers: mapOf((value) => value == null || typeof value === 'string', 'a plain object of text'),
  query: mapOf(
    (value) => ['string', 'number', 'boolean', 'undefined'].includes(typeof value),
    'a plain object of text, numbers and booleans',
  ),
  timeout: finiteNumber(1),
  maxRetries: finiteNumber(0),
} satisfies Record<keyof StoredRequestOptions, Expectation>;

const SECRET_NAME = /authorization|api[-_]?key|cookie|secret|password|(^key|auth|token)$/i;

const OPTIONS = {
  ...LOOP_OPTIONS,
  context: EXPECT.anything,
  toolQueues: {
    holds: (value) => isRecord(value) && Object.values(value).every(EXPECT.text.holds),
    as: 'an object that maps tool names to the names of task queues',
  },
  maxTurns: finiteNumber(1),
  keepOpenMs: finiteNumber(0),
  heartbeatTimeoutMs: finiteNumber(1000),
  maxTotalTokens: finiteNumber(1),
  output: {
    holds: EXPECT.text.holds,
    as: 'a name, since a class or a schema cannot travel as JSON. Give the type to the worker, as toolhostActivities(host, client, { outputs: { name: Type } })',
  },
  requestOptions: EXPECT.object,
} satisfies Record<keyof ConversationOptions, Expectation>;

/** Throws for an unknown option or an invalid value. */
export function checkConversationOptions(options: ConversationOptions): void {
  checkOptions(options, OPTIONS, 'startConversation');
  const { compact, requestOptions = {} } = options;
  if (isRecord(compact))
    checkOptions({ atTokens: compact.atTokens }, { atTokens: finiteNumber(1) }, 'compact');
  checkOptions(requestOptions, REQUEST_OPTIONS, 'requestOptions on Temporal');
  const parts = { header: requestOptions.headers, 'query parameter': requestOptions.query };
  for (const [kind, values = {}] of Object.entries(parts)) {
    const secret = Object.entries(values).find(([name, value]) => value && SECRET_NAME.test(name));
    if (!secret) continue;
    throw new TypeError(
      `The ${kind} ${secret[0]} in requestOptions would be stored in the workflow's history. Set it on the worker's client.`,
    );
  }
}
