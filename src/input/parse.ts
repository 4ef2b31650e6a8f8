import { andThen, isSameJson } from '../core';
import type { Awaitable, JsonObject, ToolContext } from '../core';
import { ParseContext } from './parse-context';
import type { Access, InputProblem } from './parse-context';
import { Initialisers } from './review/initialisers';
import { coerceInput } from './tool-input';
import type { ToolInput } from './tool-input';
import { withAppValues } from './validate/app-values';

/** What an approver saw and did. It is empty for a call that has not been put up for approval yet. */
export interface InputReview {
  reviewedInput?: JsonObject;
  editedInput?: JsonObject;
}

/** What parsing one call's input needs to know. */
interface ParseOptions {
  /** Fix unambiguous mistakes, such as `"5"` for `5`. */
  mayRepair: boolean;
  /** Left out for a final answer, which is no call. */
  access?: Access;
  /** The instance to fill, for a class tool. */
  target?: object;
  /** The call's context. An input needs it only if the app sets one of its fields. */
  ctx?: ToolContext;
  /** Given for a call that may need approval, so that `json` holds initialisers' values too. */
  review?: InputReview;
}

/** The outcome of parsing one input. It is valid if `problemCount` is 0. */
export type ParseResult = Pick<
  ParseContext,
  'json' | 'value' | 'repairs' | 'problems' | 'problemCount' | 'initialisers'
>;

/**
 * Applies the limits, repairs and validates an input, and builds the method's argument. It parses
 * the input as the approver edited it, else as they saw it, else as Claude `sent` it.
 */
export function parseInput(
  input: ToolInput,
  sent: unknown,
  { mayRepair, access, target, ctx, review }: ParseOptions,
): Awaitable<ParseResult> {
  // A reviewed input was repaired before it was shown, so another repair would change it.
  const isAsReviewed = review?.reviewedInput !== undefined && !review.editedInput;
  const context = new ParseContext(ctx?.toolName ?? '', mayRepair && !isAsReviewed, ctx, access);
  let source = sent;
  if (review) {
    const initialisers = new Initialisers();
    source = initialisers.prepare(input.node, sent, review, context.toolName);
    context.initialisers = initialisers;
  }
  if (!coerceInput(input.node, source, context)) return finish(context);
  // A promise would set a timer and slow a small call by over 20%, so there is one only if needed.
  return andThen(withAppValues(input, context), (json) =>
    andThen(input.validate(json, context, target), () => finish(context)),
  );
}

/** Whether a valid result is exactly what the approver saw. A deploy may have changed the tool. */
export function matchesReviewed(
  result: ParseResult,
  reviewedInput: JsonObject,
  omitsDefaults = false,
): boolean {
  const withoutInitialisers = omitsDefaults ? result.initialisers?.inputIfNoneWasShown : undefined;
  return [result.json, withoutInitialisers].some((json) => isSameJson(json, reviewedInput));
}

/** What is wrong with one of a tool's `inputExamples`. No repair is made. */
export function exampleProblems(input: ToolInput, example: unknown): InputProblem[] {
  const context = new ParseContext('', false);
  if (coerceInput(input.node, example, context)) input.checkExample?.(context.json, context);
  return context.problems;
}

function finish(context: ParseContext): ParseResult {
  if (context.initialisers) context.json = context.initialisers.addTo(context.json);
  return context;
}
