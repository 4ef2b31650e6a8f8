import { quote } from '../../core';
import type { ConversationStore } from '../../index';
import { ENTRIES } from './entries';
import { LEASES } from './leases';
import { LISTS } from './lists';
import { PENDING } from './pending';
import { RECORDS } from './records';

/** One check of {@link storeContract}. */
export interface StoreCheck {
  name: string;
  /** Rejects if the store breaks the contract. */
  run: () => Promise<void>;
}

/**
 * The checks that every `ConversationStore` must pass, for any test runner. Each calls `createStore`
 * once, and needs a store with nothing in it. They use real timers.
 *
 * @example
 * ```ts
 * for (const { name, run } of storeContract(() => myStore())) test(name, run);
 * ```
 */
export function storeContract(
  createStore: () => ConversationStore | PromiseLike<ConversationStore>,
): StoreCheck[] {
  if (typeof createStore !== 'function') {
    throw new TypeError(
      `storeContract takes a function that gives an empty store, but got ${quote(createStore)}.`,
    );
  }
  return Object.entries({ ...LEASES, ...RECORDS, ...ENTRIES, ...LISTS, ...PENDING }).map(
    ([name, check]) => ({
      name,
      async run() {
        const store = await createStore();
        // Every check but the races writes to this id, and what it left would fail a later one obscurely.
        const { records, leases } = await store.read('a', { after: -1 });
        if (records.length + leases.length > 0) {
          throw new Error('storeContract needs an empty store for each check.');
        }
        await check(store);
      },
    }),
  );
}
