import { pause } from '../../call';
import { backoffMs, describeError, ResumeError } from '../../core';
import type { ConversationStore } from './store';

// Enough to get past a dropped connection, and short enough to report an outage at once.
const QUICK_RETRIES = 2;
const FIRST_QUICK_RETRY_MS = 100;
const ANSWER_TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

const STORE_METHODS = [
  'acquire',
  'renew',
  'release',
  'append',
  'read',
  'put',
  'lookUp',
  'list',
  'pending',
  'delete',
] as const;

/**
 * The same store, whose methods try again after a failure, and then reject with `STORE_DOWN`. Throws a
 * `TypeError` if it lacks one.
 */
export function retrying(store: ConversationStore): ConversationStore {
  const missing = STORE_METHODS.filter((name) => typeof store?.[name] !== 'function');
  if (missing.length > 0) {
    throw new TypeError(
      `The store lacks these methods of ConversationStore: ${missing.join(', ')}. If it was written for an earlier toolhost, its read, append and pending must change too. See "A store of your own" in docs/postgres.md, and test it with storeContract.`,
    );
  }
  const methods = STORE_METHODS.map((name) => [
    name,
    (...args: unknown[]) => attempt(async () => Reflect.apply(store[name], store, args)),
  ]);
  return Object.fromEntries(methods) as ConversationStore;
}

/** Tries until `action` succeeds, to outlast an outage. Gives false if it still fails after `closing`. */
export async function keepTrying(
  action: () => Promise<void>,
  closing: AbortSignal,
): Promise<boolean> {
  for (let retries = 0; ; retries++) {
    const isLastTry = retries > 0 && closing.aborted;
    try {
      await action();
      return true;
    } catch {
      if (isLastTry) return false;
    }
    await pause(undefined, backoffMs(retries, FIRST_RETRY_MS, LONGEST_RETRY_MS), closing);
  }
}

/** Whether an error says that the store could not be reached. */
export function isStoreDown(error: unknown): boolean {
  return error instanceof ResumeError && error.code === 'STORE_DOWN';
}

async function attempt<T>(operation: () => Promise<T>): Promise<T> {
  for (let retries = 0; ; retries++) {
    let outcome: PromiseSettledResult<T> | undefined;
    const settled = Promise.allSettled([operation()]).then(([first]) => (outcome = first));
    await pause(settled, ANSWER_TIMEOUT_MS);
    if (outcome?.status === 'fulfilled') return outcome.value;
    if (!outcome) throw storeDown('it did not answer in time.');
    if (retries === QUICK_RETRIES) throw storeDown(outcome.reason);
    await pause(undefined, backoffMs(retries, FIRST_QUICK_RETRY_MS, LONGEST_RETRY_MS));
  }
}

function storeDown(cause: unknown): ResumeError {
  // A driver's message may quote the record that it could not write, so only `cause` has that.
  const reason = describeError(cause);
  return new ResumeError('STORE_DOWN', `The conversation store failed: ${reason}`, { cause });
}
