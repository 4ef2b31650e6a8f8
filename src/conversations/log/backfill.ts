import { quote, ResumeError } from '../../core';
import { retrying } from '../storage/retrying-store';
import type { ConversationStore, Lease } from '../storage/store';
import { replay } from './records';
import { listingOf, storedTitle } from './title';

const LEASE_MS = 30_000;

/**
 * Gives conversations in a store of your own their owners and titles, from their records. Their times
 * stay as they are. It is safe to run again, and while they are in use. Resolves to the ids that it
 * could not list, because they have no records or damaged ones.
 *
 * @example
 * ```ts
 * const skipped = await backfillListings(store, idsAsTheStoreHasThem);
 * ```
 */
export async function backfillListings(
  ownStore: ConversationStore,
  ids: Iterable<string> | AsyncIterable<string>,
): Promise<string[]> {
  const store = retrying(ownStore);
  if (!ids || typeof ids !== 'object')
    throw new TypeError(`backfillListings takes a list of ids, but got ${quote(ids)}.`);
  const skipped: string[] = [];
  for await (const conversationId of ids) {
    if (typeof conversationId !== 'string')
      throw new TypeError(`A conversation's id is text, but got ${quote(conversationId)}.`);
    // A name of its own, so that it neither waits for a turn nor holds one up.
    const holder = crypto.randomUUID();
    const lease = { conversationId, name: `backfill:${holder}`, holder };
    await store.acquire(lease, LEASE_MS);
    try {
      if (!(await putListing(store, lease))) skipped.push(conversationId);
    } catch (error) {
      if (!(error instanceof ResumeError && error.code === 'DAMAGED')) throw error;
      skipped.push(conversationId);
    } finally {
      await store.release(lease);
    }
  }
  return skipped;
}

async function putListing(store: ConversationStore, lease: Lease): Promise<boolean> {
  const id = lease.conversationId;
  for (;;) {
    const replayed = replay((await store.read(id)).records);
    if (!replayed) return false;
    const { document, position } = replayed;
    const title = await storedTitle(store, id, document);
    const listing = listingOf(document as { principal?: string }, title);
    if (!(await store.put(lease, [], listing))) return false;
    // A record that came meanwhile may have had a newer listing, which this one has replaced.
    if ((await store.read(id, { after: position, limit: 1 })).records.length === 0) return true;
  }
}
