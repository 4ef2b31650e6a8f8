import { isRecord } from '../../../core';
import type { Continuation } from '../../../run';

/** A continuation as JSON, which cannot hold the undefined that removes a parameter. */
export interface ResumeUpdate extends Continuation {
  removedParams?: string[];
}

/** Encodes a continuation for the update. */
export function updateOf(continuation: Continuation): ResumeUpdate {
  const removedParams = Object.entries(continuation.params ?? {}).flatMap(([name, value]) =>
    value === undefined ? [name] : [],
  );
  return removedParams.length > 0 ? { ...continuation, removedParams } : continuation;
}

/** Decodes the update. Anything malformed is left for the validator. */
export function continuationOf(update: ResumeUpdate): Continuation {
  if (!isRecord(update) || !Array.isArray(update.removedParams)) return update;
  const { removedParams = [], params, ...rest }: ResumeUpdate = update;
  const removed = Object.fromEntries(removedParams.map((name) => [name, undefined]));
  return { ...rest, params: { ...params, ...removed } };
}
