// The results of deferred calls travel as JSON, from a client to the worker that serialises them.
import { ToolError } from '../../../core';

/** A deferred call's result. JSON holds neither an `Error` nor undefined, so it is wrapped. */
export interface LateResult {
  value?: unknown;
  /** What the default rule shows of the error. */
  error?: string;
  /** The error is one whose message is never masked. */
  isToolError?: boolean;
  /** What `onError` can tell the error by, and then each of its causes. */
  chain?: ErrorFacts[];
}

/** The parts of an error that are no secret. */
export type ErrorFacts = Partial<Record<'name' | 'code' | 'status', string | number>>;

/** The value that the app gave, or a stand-in for its `Error`. */
export function unwrapResult({ value, error, isToolError: isShown, chain }: LateResult): unknown {
  if (error === undefined) return value;
  if (isShown) return new ToolError(error);
  const [own, ...causes] = chain ?? [];
  const cause = causes.reduceRight<Error | undefined>(
    (inner, facts) => Object.assign(new Error('', { cause: inner }), facts),
    undefined,
  );
  return Object.assign(new Error(error, { cause }), own);
}
