// The results of deferred calls travel as JSON, from a client to the worker that serialises them.
import { isPlain, isRecord, isToolError, messageOf, quote, ToolError } from '../../../core';

/** A deferred call's result. JSON holds neither an `Error` nor undefined, so it is wrapped. */
export interface LateResult {
  value?: unknown;
  error?: string;
  /** The error is one whose message is never masked. */
  isToolError?: boolean;
}

/** Wraps each of the `results` of a resume. Throws for one that JSON would change. */
export function wrapResults(results: unknown): Record<string, LateResult> {
  if (!isRecord(results) || !isPlain(results)) {
    throw new TypeError('results must be a plain object that maps call ids to values.');
  }
  return Object.fromEntries(Object.entries(results).map(([id, value]) => [id, wrap(id, value)]));
}

/** The value or the `Error` that the app gave. */
export function unwrapResult({ value, error, isToolError: isShown }: LateResult): unknown {
  return error === undefined ? value : new (isShown ? ToolError : Error)(error);
}

/** Whether a value has the shape that {@link wrapResults} gives. */
export function areWrapped(results: unknown): results is Record<string, LateResult> {
  const isWrapped = (result: unknown): boolean =>
    isRecord(result) &&
    Object.keys(result).every((key) => ['value', 'error', 'isToolError'].includes(key));
  return isRecord(results) && Object.values(results).every(isWrapped);
}

function wrap(id: string, result: unknown): LateResult {
  if (result instanceof Error || tagOf(result) === '[object Error]') {
    return { error: messageOf(result), isToolError: isToolError(result) };
  }
  // The worker hides fields by their class, which JSON does not carry.
  JSON.stringify(result, function (this: Record<string, unknown>, key, value: unknown) {
    const original = this[key];
    if (!isRecord(original) || isPlain(original) || tagOf(original) === '[object Date]')
      return value;
    throw new TypeError(
      `The result for ${quote(id)} holds an instance of ${original.constructor?.name}. It travels as JSON, which would lose its class and expose any hidden fields, so give plain data.`,
    );
  });
  return { value: result };
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}
