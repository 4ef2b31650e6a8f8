import type { WorkflowHandle } from '@temporalio/client';
import {
  copyJson,
  hasHiddenMessage,
  isError,
  isPlain,
  isRecord,
  isToolError,
  nameOf,
  quote,
} from '../../../core';
import type { JsonObject } from '../../../core';
import { QUERY } from '../protocol';
import type { ErrorFacts, LateResult, Shown } from '../protocol';
import { errorWithoutSecrets, holdsSecrets, withoutSecrets } from './withhold';

const MAX_CAUSES = 5;

/** Wraps each of the `results` of a resume. Throws for one that JSON would change. */
export function wrapResults(results: unknown): Record<string, LateResult> {
  if (!isRecord(results) || !isPlain(results)) {
    throw new TypeError('results must be a plain object that maps call ids to values.');
  }
  return Object.fromEntries(Object.entries(results).map(([id, value]) => [id, wrap(id, value)]));
}

/**
 * Wrapped results as the history may hold them. Only a worker has the tools, so if a value is about to
 * be withheld, the workflow is asked what its tool's `returns` and groups show. A query is not stored.
 * Undefined if the conversation is between two runs.
 */
export async function storableResults(
  run: WorkflowHandle,
  results: Record<string, LateResult>,
): Promise<Record<string, LateResult> | undefined> {
  const storable = new Map(Object.entries(results));
  for (const [id, { value }] of storable) {
    if (value === undefined || !holdsSecrets(value)) continue;
    const shown = await run.query<Shown | null, [string]>(QUERY.shown, id);
    if (!shown) return undefined;
    storable.set(id, { value: withoutSecrets(value, shown) });
  }
  return Object.fromEntries(storable);
}

function wrap(id: string, result: unknown): LateResult {
  if (isError(result)) {
    const error = errorWithoutSecrets(result);
    return { error, isToolError: isToolError(result), chain: chainOf(result as Error, error) };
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
  return { value: result === undefined ? undefined : copyJson(result) };
}

// Only what `shown` already says is kept, since a library may put anything in these fields.
function chainOf(error: Error, shown: string): ErrorFacts[] {
  if (!hasHiddenMessage(error)) return [{ name: nameOf(error) }];
  const isShown = ([, fact]: [string, unknown]): boolean =>
    (typeof fact === 'string' || typeof fact === 'number') && shown.includes(`${fact}`);
  const chain: ErrorFacts[] = [];
  for (let one: unknown = error; isRecord(one) && chain.length <= MAX_CAUSES; one = one.cause) {
    const { code, status }: JsonObject = one;
    const facts = Object.entries({ code, status }).filter(isShown);
    chain.push({ name: nameOf(one), ...Object.fromEntries(facts) });
  }
  return chain;
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}
