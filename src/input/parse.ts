import { isThenable } from '../core';
import type { Awaitable, JsonObject, Repair, ToolContext } from '../core';
import { ParseContext } from './parse-context';
import type { InputProblem } from './parse-context';
import type { ToolInput } from './tool-input';

/** What parsing one call's input needs to know. */
export interface ParseOptions {
  /** Fix unambiguous mistakes, such as `"5"` for `5`. */
  mayRepair: boolean;
  /** The instance to fill, for a class tool. */
  target?: object;
  /** The call's context, for values that the app sets. */
  ctx: ToolContext;
}

/** The outcome of parsing one input. It is valid if `problemCount` is 0. */
export interface ParseResult {
  /** The repaired input with its defaults, as plain JSON. An approver reviews this. */
  json: JsonObject;
  /** What the method gets. */
  value: unknown;
  repairs: Repair[];
  /** The first few problems. `problemCount` counts them all. */
  problems: InputProblem[];
  problemCount: number;
}

/** Applies the limits, repairs and validates what Claude sent, and builds the method's argument. */
export function parseInput(
  input: ToolInput,
  sent: unknown,
  { mayRepair, target, ctx }: ParseOptions,
): Awaitable<ParseResult> {
  const context = new ParseContext(ctx.toolName, mayRepair);
  const work = input.read(sent, context, target);
  return isThenable(work) ? work.then(() => context) : context;
}
