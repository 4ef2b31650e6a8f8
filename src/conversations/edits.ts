import type { AnsweredCall } from '../core';
import { withLateResult } from '../run';
import { LiveConversation } from './live-conversation';
import type { Shared } from './live-conversation';
import { lacksOwner } from './owners';
import { Journal } from './log/journal';
import { keepTrying } from './storage/retrying-store';

/** Stores the owner of a conversation that has none. */
export function storeOwner(live: LiveConversation, principal: string): Promise<void> {
  return edit(live, async (journal) => {
    const stored = journal.confirmed;
    if (lacksOwner(stored, live.id, principal))
      await journal.save({ ...stored, state: { ...stored.state, principal } });
  });
}

/** Stores the result of a call that was given up on. Claude gets it with the next request. */
export function storeLateResult(
  shared: Shared,
  id: string,
  key: string,
  answer: AnsweredCall,
): void {
  const live = LiveConversation.of(shared, id);
  // The edit must wait for a turn under way, which finds the result here.
  live.lateResults.set(key, answer);
  // No owner is checked: the key begins with its state's id, so it fits no other conversation.
  const store = (): Promise<void> =>
    edit(live, async (journal) => {
      const stored = journal.confirmed;
      if (!stored) return;
      const state = withLateResult(stored.state, key, answer);
      if (state !== stored.state) await journal.save({ ...stored, state });
    }).catch((error: unknown) => {
      live.reportFailure(error);
      throw error;
    });
  const stored = keepTrying(store, shared.closing);
  void live.keepAliveFor(stored.then(() => live.lateResults.delete(key)));
}

/** Changes a conversation between its turns, under the same lease, without asking Claude. */
async function edit(
  live: LiveConversation,
  change: (journal: Journal) => Promise<void>,
): Promise<void> {
  const held = await live.lock.acquire({});
  try {
    const journal = await Journal.open(live.shared.store, held.lease, live.id);
    await change(journal);
  } finally {
    await live.lock.release(held, () => held.release());
  }
}
