import type { Awaitable, JsonObject } from '../core';
import { coerce } from './coerce/coerce';
import type { ParseContext } from './parse-context';
import type { TypeNode } from './types/type-node';

/** One tool's input: the schema that Claude is shown, and the parser of what it sends. */
export interface ToolInput {
  schema: JsonObject;
  node: TypeNode;
  /** The type of the parsed value, if parsing gives it other keys than Claude sends. */
  valueNode?: TypeNode;
  /** Another library parses it, and may give a value other keys than its schema shows. */
  mayMoveKeys?: boolean;
  /** What a `needsApproval` function gets, if that is not the parsed value. */
  forApproval?(value: unknown): unknown;
  /** Fills `context` from what Claude sent. `target` is the instance to fill, for a class tool. */
  read(sent: unknown, context: ParseContext, target?: object): Awaitable<unknown>;
  /** Checks an example without waiting, and without calling the app's services. */
  checkExample(example: unknown, context: ParseContext): void;
}

/** Applies the limits and the first pass. False if the input is too large or is no object. */
export function coerceInput(node: TypeNode, sent: unknown, context: ParseContext): boolean {
  // A call with no arguments may come with no input at all.
  const isNothing =
    sent === undefined || ((sent === null || sent === '') && context.repair('dropped_empty'));
  const input = isNothing ? {} : sent;
  const json = context.withinLimits(input) ? coerce(node, input, context) : undefined;
  if (json) context.json = json as JsonObject;
  return Boolean(json);
}
