import { forgetCalls, principalOf } from '../call';
import { ResumeError } from '../core';
import type { LoopState } from '../core';
import { allCalls, mapCalls } from '../run';
import { storedForm } from './lists';
import { LiveConversation } from './live-conversation';
import type { Shared } from './live-conversation';
import type { ConversationData } from './log/document';
import { Journal } from './log/journal';
import { readRecords } from './log/records';
import { ownerGuard } from './owners';
import { underOwnLease } from './stop';
import type { HeldLease } from './storage/held-lease';
import { leaseLost } from './storage/held-lease';
import { escaped, TURN, unescaped } from './storage/store';
import type { ConversationStore, Lease } from './storage/store';
import { STOP } from './turn/stop-requests';

const PAGE_SIZE = 25;
// A record of a call holds its key, which begins with the id of its state.
const STATE_ID_IN_KEY = /(?<=")[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(?=:)/g;

/** Which conversations `purge` deletes. It needs one filter, and with two both must hold. */
export interface PurgeOptions {
  /** This owner's. */
  principal?: string | number;
  /** Those that were last written to at least this long ago. */
  olderThanMs?: number;
}

type Filter = { principal?: string; olderThanMs?: number };
type Place = { id: string; updatedAt: number };

/** Deletes a conversation for its owner, even a damaged one, once any turn under way has ended. */
export async function deleteConversation(live: LiveConversation, context: unknown): Promise<void> {
  const { store, runtime } = live.shared;
  const id = escaped(live.id);
  const checkOwner = async (): Promise<void> => {
    const state = await stateOf(store, id);
    if (!state) return;
    if (state !== 'damaged') return ownerGuard(runtime.options, live.id, context)(state);
    const [listed] = await store.list({ id, limit: 1 });
    if (listed?.principal !== storedForm(principalOf(runtime.options, context)))
      throw new ResumeError('NOT_OWNER', 'This conversation belongs to another principal.');
  };
  // First without the lease, so that another user neither waits nor learns that a turn is under way.
  await checkOwner();
  await whileHeld(live, await live.lock.acquire({}), async (lease) => {
    await checkOwner();
    await erase(live, lease);
  });
}

/** Deletes the conversations that match, a page at a time, and gives their number. */
export async function purge(shared: Shared, options: PurgeOptions): Promise<number> {
  const filter = { principal: storedForm(options.principal), olderThanMs: options.olderThanMs };
  let count = 0;
  // A write moves a conversation to the top of the list, which the pass may have left behind.
  for (let before = -1; count > before;) {
    before = count;
    for (let after: Place | undefined; ;) {
      const page = await shared.store.list({ ...filter, after, limit: PAGE_SIZE });
      const last = page.at(-1);
      if (!last) break;
      after = { id: last.id, updatedAt: last.updatedAt };
      const deletes = page.map(({ id }) => {
        const live = LiveConversation.of(shared, unescaped(id));
        return live.keepAliveFor(purgeOne(live, filter));
      });
      await Promise.allSettled(deletes);
      count += (await Promise.all(deletes)).filter(Boolean).length;
    }
    if (filter.olderThanMs !== undefined) break;
  }
  return count;
}

/** Deletes a conversation that was listed, unless it has been written to or made anew since. */
async function purgeOne(live: LiveConversation, filter: Filter): Promise<boolean> {
  const { store } = live.shared;
  const id = escaped(live.id);
  const { principal } = filter;
  const matches = async (filters: Filter): Promise<boolean> =>
    (await store.list({ ...filters, id, limit: 1 })).length > 0;

  let held = await live.lock.acquire({ whenBusy: 'reject' }).catch((error: unknown) => {
    if (!(error instanceof ResumeError && error.code === 'BUSY')) throw error;
  });
  const wasBusy = !held;
  if (!held) {
    const stop = async (lease: Lease): Promise<boolean> =>
      (await matches(filter)) && store.put(lease, [STOP]);
    if (principal === undefined || !(await underOwnLease(live, stop))) return false;
    held = await live.lock.acquire({});
  }
  return whileHeld(live, held, async (lease) => {
    // The stop was itself a write.
    if (!(await matches(wasBusy ? { principal } : filter))) return false;
    if (principal === undefined && (await hasMethodsRunning(store, id))) return false;
    await erase(live, lease);
    return true;
  });
}

async function whileHeld<T>(
  live: LiveConversation,
  held: HeldLease,
  work: (lease: Lease) => Promise<T>,
): Promise<T> {
  try {
    return await work(held.lease);
  } finally {
    await live.lock.release(held, () => held.release());
  }
}

/** Deletes all that is kept of a conversation, and aborts its background methods. */
async function erase(live: LiveConversation, lease: Lease): Promise<void> {
  const { store, runtime } = live.shared;
  // The ledger first: after a failure, only the log could say which of its rows to delete.
  const stateIds = runtime.options.ledger ? await releaseLedger(live, lease) : [];
  for (const stateId of stateIds) await forgetCalls(runtime.options, stateId);
  if (!(await store.delete(lease))) throw leaseLost();
  live.stateId = undefined;
  live.waitTimer?.abort();
  live.tellWatchers();
  await live.callLeases.settle(undefined);
}

async function stateOf(
  store: ConversationStore,
  id: string,
): Promise<LoopState | 'damaged' | undefined> {
  const { records } = await store.read(id);
  try {
    return readRecords(records)?.state;
  } catch {
    return 'damaged';
  }
}

/** Makes a conversation safe to keep without its ledger rows, and gives the state ids that they are under. */
async function releaseLedger(
  { shared, id }: LiveConversation,
  lease: Lease,
): Promise<Iterable<string>> {
  const state = await stateOf(shared.store, lease.conversationId);
  if (state === 'damaged') return stateIdsInRecords(shared.store, lease.conversationId);
  if (state && allCalls(state).some((call) => call.stage === 'started' && call.ledgerId)) {
    // Without its row such a call would count as never begun, and run again if the delete failed.
    const journal = await Journal.open(shared.store, lease, id);
    const stored = journal.confirmed as ConversationData;
    const unclaimed = mapCalls(stored.state, (call) => ({ ...call, ledgerId: undefined }));
    await journal.save({ ...stored, state: unclaimed });
  }
  return state ? [state.id] : [];
}

async function stateIdsInRecords(store: ConversationStore, id: string): Promise<Set<string>> {
  const found = new Set<string>();
  for (let after = -1; ;) {
    const { records } = await store.read(id, { after, limit: PAGE_SIZE });
    if (records.length === 0) return found;
    for (const { text, position } of records) {
      for (const [stateId] of text.matchAll(STATE_ID_IN_KEY)) found.add(stateId);
      after = position;
    }
  }
}

async function hasMethodsRunning(store: ConversationStore, id: string): Promise<boolean> {
  const { leases } = await store.read(id, { upTo: 0 });
  return leases.some((name) => name !== TURN);
}
