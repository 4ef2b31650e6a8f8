import { isRecord } from '../../../core';
import type { Continuation } from '../../../run';
import { checkParams } from './payload';

const CONTINUATION_KEYS = ['message', 'decisions', 'results', 'pending', 'params'];
const RESULT_KEYS = ['value', 'error', 'isToolError', 'chain'];

/** A continuation as JSON, which cannot hold the undefined that removes a parameter. */
export interface ResumeUpdate extends Continuation {
  removedParams?: string[];
  /** Identifies the update, so that the workflow takes it once however often it is sent. */
  messageId?: string;
}

/** Encodes a continuation for the update. */
export function updateOf(continuation: Continuation, messageId: string): ResumeUpdate {
  const removedParams = Object.entries(continuation.params ?? {}).flatMap(([name, value]) =>
    value === undefined ? [name] : [],
  );
  return { ...continuation, messageId, ...(removedParams.length > 0 && { removedParams }) };
}

/** Decodes the update. Anything malformed is left for the validator. */
export function continuationOf(update: ResumeUpdate): Continuation {
  if (!isRecord(update)) return update;
  const { messageId: _, ...continuation }: ResumeUpdate = update;
  const { removedParams, params, ...rest } = continuation;
  if (!Array.isArray(removedParams)) return continuation;
  const removed = Object.fromEntries(removedParams.map((name) => [name, undefined]));
  return { ...rest, params: { ...params, ...removed } };
}

/** Throws for a decoded update that no conversation could take. */
export function checkShape(continuation: Continuation): void {
  if (!hasOnly(continuation, CONTINUATION_KEYS)) {
    throw new TypeError(
      'resume takes { message?, messageId?, decisions?, results?, pending?, params? }.',
    );
  }
  const { results = {}, params } = continuation;
  if (!isRecord(results) || !Object.values(results).every((one) => hasOnly(one, RESULT_KEYS))) {
    throw new TypeError('In the update, each of the results is { value } or { error }.');
  }
  checkParams(params);
}

function hasOnly(value: unknown, keys: string[]): boolean {
  return isRecord(value) && Object.keys(value).every((key) => keys.includes(key));
}
