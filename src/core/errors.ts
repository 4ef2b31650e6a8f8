import type Anthropic from '@anthropic-ai/sdk';
import type { CallRecord, RunResult } from './runs/result';
import type { RunState } from './runs/state';
import { messageOf } from './text';

// Keeps `instanceof` working across a second copy of the package, and across jest's sandbox.
function brand(errorClass: { prototype: Error }, name: string): void {
  const mark = Symbol.for(`toolhost.${name}`);
  Object.defineProperties(errorClass.prototype, {
    name: { value: name, writable: true, configurable: true },
    [mark]: { value: true },
  });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      if (this !== errorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === 'object' && value !== null && mark in value;
    },
  });
}

/**
 * Throw it from a tool to tell Claude what went wrong. `maskErrors` does not hide it.
 *
 * @example
 * ```ts
 * if (!order) throw new ToolError(`There is no order ${id}.`);
 * ```
 */
export class ToolError extends Error {}
brand(ToolError, 'ToolError');

/** Whether a thrown value is a `ToolError`, ours or the SDK's. */
export function isToolError(thrown: unknown): thrown is Error {
  if (thrown instanceof ToolError) return true;
  return (thrown as Error | null)?.name === 'ToolError' && 'content' in (thrown as Error);
}

/**
 * A developer's mistakes, all of them, thrown when a host is built.
 *
 * @example
 * ```ts
 * if (error instanceof ToolDefinitionError) console.error(error.problems);
 * ```
 */
export class ToolDefinitionError extends Error {
  /** Each problem, as "Class.member: what is wrong. How to fix it." */
  readonly problems: readonly string[];

  constructor(problems: readonly string[]) {
    super(['These tools are not defined correctly:', ...problems].join('\n- '));
    this.problems = problems;
  }
}
brand(ToolDefinitionError, 'ToolDefinitionError');

/**
 * A run that failed or was aborted. Pass its `state` to `resume` to go on.
 *
 * @example
 * ```ts
 * if (error instanceof RunError) await host.resume(client, error.state);
 * ```
 */
export class RunError extends Error {
  /** The conversation so far, with every call answered. */
  declare readonly messages: Anthropic.MessageParam[];
  /** Holds the results of the tools that already ran. */
  declare readonly state: RunState;
  /** Summed over the requests that were answered before the failure. */
  declare readonly usage: Anthropic.Usage;
  /** The calls that were answered before the failure. */
  declare readonly calls: CallRecord[];

  constructor(
    cause: unknown,
    messages: Anthropic.MessageParam[],
    state: RunState,
    { usage, calls }: Pick<RunResult, 'usage' | 'calls'>,
  ) {
    super(`The run did not finish: ${messageOf(cause) || 'no reason was given'}`, { cause });
    // Not enumerable, so that logging the error does not print the user's conversation.
    Object.defineProperties(this, {
      messages: { value: messages },
      state: { value: state },
      usage: { value: usage },
      calls: { value: calls },
    });
  }
}
brand(RunError, 'RunError');

/** Every value of `ResumeError.code`. */
const RESUME_ERROR_CODES = [
  'NOT_OWNER',
  'CALLS_PENDING',
  'NO_SUCH_CALL',
  'INVALID_ANSWER',
  'RUNNING',
  'CLOSED',
  'BUSY',
  'ALREADY_DECIDED',
  'NOT_FOUND',
  'STORE_DOWN',
  'LEASE_LOST',
  'UNCONFIRMED',
  'DAMAGED',
] as const;

/** Why a request about a conversation could not be carried out. */
type ResumeErrorCode = (typeof RESUME_ERROR_CODES)[number];

/**
 * A request about a conversation was refused, or its store failed. Despite the name, it comes not only
 * from `resume`, but also from any method of `Conversations`, a first `send` included. Map its `code`
 * to an HTTP status.
 *
 * @example
 * ```ts
 * if (error instanceof ResumeError && error.code === 'NOT_OWNER') response.status(403).end();
 * ```
 */
export class ResumeError extends Error {
  /** With the code `UNCONFIRMED`, the id with which the same `resume` can safely be sent again. */
  declare readonly messageId?: string;

  constructor(
    readonly code: ResumeErrorCode,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}
brand(ResumeError, 'ResumeError');

/** Whether a value is the code of a {@link ResumeError}. */
export function isResumeErrorCode(value: unknown): value is ResumeErrorCode {
  return RESUME_ERROR_CODES.includes(value as ResumeErrorCode);
}
