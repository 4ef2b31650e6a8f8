import type { Shelf } from '../host';
import { LiveConversation } from './live-conversation';
import type { ConversationData } from './log/document';
import { KEYS, lookUp } from './log/entries';
import type { Journal } from './log/journal';
import { HeldLease } from './storage/held-lease';
import { keepTrying } from './storage/retrying-store';
import type { Entry, Lease } from './storage/store';
import { Histories, latestHistory } from './transcript/histories';

const MAX_KEY_CHARS = 400;

/** A turn's shelf: large results are entries of their own, which only a query or a page's link reads. */
export function storedShelf(
  { shared, id }: LiveConversation,
  journal: Journal,
  turnLease: Lease,
): Shelf {
  const { store } = shared;
  const { conversationId } = turnLease;

  async function write(stateId: string, entry: Entry): Promise<void> {
    if (await store.put(turnLease, [entry])) return;
    // The method has outlived its turn. A delete from here on ends this lease, and so bars the write.
    const held = await HeldLease.take(shared, conversationId, `keep:${crypto.randomUUID()}`);
    try {
      const isSame = (await lookUp(store, conversationId, [KEYS.state(stateId)])).size > 0;
      if (held && isSame) await store.put(held.lease, [entry]);
    } finally {
      await held?.release();
    }
  }

  return {
    async put(state, callId, text) {
      // No store can hold a NUL. JSON has none, and in plain text its symbol stands for it.
      const entry = { key: KEYS.kept(state.id, callId), text: text.replaceAll('\0', '␀') };
      const live = LiveConversation.of(shared, id);
      const tryAgain = (): void => {
        live.unstoredResults.set(entry.key, entry.text);
        const stored = keepTrying(() => write(state.id, entry), shared.closing);
        void live.keepAliveFor(stored.then(() => live.unstoredResults.delete(entry.key)));
      };
      await live.keepAliveFor(write(state.id, entry).catch(tryAgain));
    },

    async get(state, callId) {
      const [key, bar] = [KEYS.kept(state.id, callId), KEYS.unkept(state.id, callId)];
      const unstored = shared.live.get(id)?.unstoredResults.get(key);
      // Claude wrote this id, and a store need not take a key of any length.
      if (key.length > MAX_KEY_CHARS) return undefined;
      const texts = await journal.lookUp([key, bar]);
      return texts.has(bar) ? null : (texts.get(key) ?? unstored);
    },

    async *replaced() {
      const latest = latestHistory(journal.confirmed as ConversationData, journal.earlier);
      // Each history says what was left out of the one before it.
      let leftOut: readonly string[] = [];
      for await (const history of new Histories(store, conversationId, latest).backFrom()) {
        if (history !== latest) yield { messages: history.messages, leftOut };
        leftOut = history.data.state.summarised?.leftOut ?? [];
      }
    },
  };
}
