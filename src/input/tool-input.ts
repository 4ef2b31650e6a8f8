import type { Awaitable, JsonObject } from '../core';
import { coerce } from './coerce/coerce';
import type { ParseContext } from './parse-context';
import type { Field, TypeNode } from './types/type-node';

/** One tool's input: the schema that Claude is shown, and the parser of what it sends. */
export interface ToolInput {
  schema: JsonObject;
  node: TypeNode;
  /** The fields, at any depth, that the `fields` option hides or that the app sets. */
  hiddenFields?: readonly Field[];
  /** The type of the parsed value, if parsing gives it other keys than Claude sends. */
  valueNode?: TypeNode;
  /** Another library parses it, and may give a value other keys than its schema shows. */
  mayMoveKeys?: boolean;
  /** What a `needsApproval` function gets, if that is not the parsed value. */
  forApproval?(value: unknown): unknown;
  /** Validates the repaired JSON and sets `context.value`. A class tool's instance is the `target`. */
  validate(json: JsonObject, context: ParseContext, target?: object): Awaitable<unknown>;
  /** Validates an example whose types are checked already. It must not wait, or call the app's services. */
  checkExample?(json: JsonObject, context: ParseContext): void;
}

/** Applies the limits, checks types and makes repairs. False if the input is too large or is no object. */
export function coerceInput(node: TypeNode, sent: unknown, context: ParseContext): boolean {
  // A call with no arguments may come with no input at all.
  const isNothing =
    sent === undefined || ((sent === null || sent === '') && context.repair('dropped_empty'));
  const input = isNothing ? {} : sent;
  const json = context.withinLimits(input) ? coerce(node, input, context) : undefined;
  if (json) context.json = json as JsonObject;
  return Boolean(json);
}
