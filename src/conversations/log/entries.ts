import { blocksOf } from '../../core';
import { isResult } from '../../run';
import { escaped } from '../storage/store';
import type { ConversationStore, Entry } from '../storage/store';
import type { ConversationData, StoredMessage } from './document';

/** The keys of the entries that say what a turn no longer reads. */
export const KEYS = {
  /** Exists as long as the conversation with this state does. */
  state: (id: string): string => `state:${escaped(id)}`,
  /** A message id that was taken. It holds where the message's history ends, if that is known. */
  message: (id: string): string => `message:${escaped(id)}`,
  /** Where the history with a call's last result ends. */
  result: (id: string): string => `result:${escaped(id)}`,
  /** A result that is kept whole. The state's id is in it, since a conversation's id may be used again. */
  kept: (stateId: string, id: string): string => `kept:${escaped(`${stateId}:${id}`)}`,
  /** Exists if an edit has replaced the call. A result that is kept later cannot undo that. */
  unkept: (stateId: string, id: string): string => `unkept:${escaped(`${stateId}:${id}`)}`,
  /** How often Claude has used a call id. */
  uses: (id: string): string => `uses:${escaped(id)}`,
  decision: (id: string): string => `decision:${escaped(id)}`,
};

// Fewer cost less to read with the state than to look up.
const MAX_IDS_IN_STATE = 100;

/** The texts of the entries that exist among `keys`. */
export async function lookUp(
  store: ConversationStore,
  conversationId: string,
  keys: string[],
): Promise<Map<string, string>> {
  const entries = keys.length > 0 ? await store.lookUp(conversationId, keys) : [];
  return new Map(entries.map(({ key, text }) => [key, text]));
}

/**
 * The entries for messages that leave the state: for the user's, and for the results. `position` is
 * where their history ends. Messages that an edit has replaced have none.
 */
export function entriesFor(messages: readonly StoredMessage[], position?: number): Entry[] {
  const keys = messages.flatMap((message) => {
    if (message.id !== undefined) return [KEYS.message(message.id)];
    return blocksOf(message)
      .filter(isResult)
      .map((result) => KEYS.result(result.tool_use_id));
  });
  return [...new Set(keys)].map((key) => ({ key, text: String(position ?? '') }));
}

/** The entries that empty the kept results of these calls, and bar them for good. */
export function entriesToUnkeep(stateId: string, callIds: readonly string[]): Entry[] {
  const keys = callIds.flatMap((id) => [KEYS.kept(stateId, id), KEYS.unkept(stateId, id)]);
  return keys.map((key) => ({ key, text: '' }));
}

/**
 * A conversation without the ids that have piled up in it, and the entries to store in their place. An
 * id in `callIds` always has all its uses there, so its count replaces the stored one.
 */
export function withoutOldIds(data: ConversationData): {
  data: ConversationData;
  entries: Entry[];
} {
  const { state, decisions, messageIds = [] } = data;
  // Message ids go at once. Later, their entries would replace those that say where a summary left them.
  if (messageIds.length === 0 && state.callIds.length + decisions.length <= MAX_IDS_IN_STATE)
    return { data, entries: [] };
  const uses = new Map<string, number>();
  for (const id of state.callIds) uses.set(id, (uses.get(id) ?? 0) + 1);
  const entries = [
    ...[...uses].map(([id, count]) => ({ key: KEYS.uses(id), text: String(count) })),
    ...[...new Map(decisions)].map(([id, one]) => ({
      key: KEYS.decision(id),
      text: JSON.stringify(one),
    })),
    ...[...new Set(messageIds)].map((id) => ({ key: KEYS.message(id), text: '' })),
  ];
  const archivedCalls = (state.archivedCalls ?? 0) + state.callIds.length;
  const small = { ...state, callIds: [], archivedCalls };
  return { data: { ...data, state: small, decisions: [], messageIds: undefined }, entries };
}
