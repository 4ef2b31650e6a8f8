import type Anthropic from '@anthropic-ai/sdk';
import type { RunState } from './state';
import { messageOf } from './text';

// A brand outlives what `instanceof` does not: a second copy of the package, or jest's sandbox.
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

/** Throw it from a tool to tell Claude what went wrong. Its message is never masked. */
export class ToolError extends Error {}
brand(ToolError, 'ToolError');

/** Whether a thrown value is a `ToolError`, ours or the SDK's. */
export function isToolError(thrown: unknown): thrown is Error {
  if (thrown instanceof ToolError) return true;
  return (thrown as Error | null)?.name === 'ToolError' && 'content' in (thrown as Error);
}

/** A developer's mistakes, all of them, thrown when a host is built. */
export class ToolDefinitionError extends Error {
  /** Each problem, as "Class.member: what is wrong. How to fix it." */
  readonly problems: readonly string[];

  constructor(problems: readonly string[]) {
    super(['These tools are not defined correctly:', ...problems].join('\n- '));
    this.problems = problems;
  }
}
brand(ToolDefinitionError, 'ToolDefinitionError');

/** A run that failed or was aborted. Pass its `state` to `resume` to go on. */
export class RunError extends Error {
  /** The conversation so far, with every call answered. */
  declare readonly messages: Anthropic.MessageParam[];
  /** Holds the results of the tools that already ran. */
  declare readonly state: RunState;

  constructor(cause: unknown, messages: Anthropic.MessageParam[], state: RunState) {
    super(`The run did not finish: ${messageOf(cause) || 'no reason was given'}`, { cause });
    // Not enumerable, so that logging the error does not print the user's conversation.
    Object.defineProperties(this, { messages: { value: messages }, state: { value: state } });
  }
}
brand(RunError, 'RunError');

const REFUSAL_CODES = ['NOT_OWNER', 'CALLS_PENDING', 'NO_SUCH_CALL', 'RUNNING', 'CLOSED'] as const;

/** Why `resume` refused, for a route to turn into a status. Only a workflow is running or closed. */
type RefusalCode = (typeof REFUSAL_CODES)[number];

/** An error with a `code`, in the manner of Node's own. */
export function refusal(code: RefusalCode, message: string, options?: ErrorOptions): Error {
  return Object.assign(new Error(message, options), { code });
}

/** Whether a value is a refusal's code. */
export function isRefusalCode(value: unknown): value is RefusalCode {
  return REFUSAL_CODES.includes(value as RefusalCode);
}
