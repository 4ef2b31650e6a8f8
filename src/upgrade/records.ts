import { applyPatch, isRecord } from '../core';
import type { JsonObject, Patch } from '../core';
import { upgradeState } from './states';

type Message = { role: string; content: string | { type: string }[]; id?: string };

/** A conversation as records of format 1 hold it. */
interface Format1 {
  state: JsonObject & {
    id: string;
    messages: Message[];
    queued?: Message[];
    summarised?: { carried: number };
    lastReply?: JsonObject;
  };
  messageIds: string[];
  decisions: unknown[];
}

/**
 * The document that a snapshot of format 1 and the patches after it add up to, in today's form. That
 * format did not say which message has which id, so this follows the two lists as they grow.
 */
export function upgradeRecords(
  records: readonly { position: number; json: JsonObject }[],
): JsonObject {
  const [first, ...patches] = records as [(typeof records)[number], ...typeof records];
  const stored = first.json.snapshot as Format1;
  const carriedAtFirst = stored.state.summarised?.carried ?? 0;
  const ids: string[] = [];
  /** The indexes of the user's messages, apart from those that a summary carried over. */
  let indexes: number[] = [];

  function takeNewMessages(position: number, from: number, id: string | undefined): void {
    const { messages, queued = [], summarised } = stored.state;
    if (from <= (indexes.at(-1) ?? -1)) indexes = indexes.filter((at) => at < from);
    for (let at = Math.max(from, summarised?.carried ?? 0); at < messages.length; at++) {
      if (isUsers(messages[at] as Message)) indexes.push(at);
    }
    const total = indexes.length + queued.length;
    ids.length = Math.min(ids.length, total);
    while (ids.length < total) {
      const isNewest = ids.length === total - 1;
      ids.push((isNewest && id) || `${stored.state.id.slice(0, 8)}-${position}-${ids.length}`);
    }
  }

  takeNewMessages(first.position, 0, first.position === 0 ? stored.messageIds[0] : undefined);
  for (const { position, json } of patches) {
    const patch = json.patch as Patch;
    const [idCount, messageCount] = [stored.messageIds.length, stored.state.messages.length];
    applyPatch(stored as unknown as JsonObject, patch);
    const change = isRecord(patch.state) ? (patch.state as Patch).messages : undefined;
    takeNewMessages(
      position,
      change ? Number(change[0]) : messageCount,
      stored.messageIds[idCount],
    );
  }

  const { state, messageIds, decisions } = stored;
  const sent = [...indexes.map((at) => state.messages[at] as Message), ...(state.queued ?? [])];
  for (const [at, message] of sent.entries()) message.id = ids[at];
  const replyAt = state.lastReply?.content;
  if (typeof replyAt === 'number') {
    state.lastReply = { ...state.lastReply, content: state.messages[replyAt]?.content };
  }
  // A message that the API refused was taken out again, even if a summary had carried it over.
  const omits = carriedAtFirst - (state.summarised?.carried ?? 0);
  const earlier = first.position > 0 ? { position: first.position - 1, omits } : undefined;
  return { ...upgradeState(state), earlier, chat: { decisions, messageIds, unindexed: earlier } };
}

function isUsers({ role, content }: Message): boolean {
  if (role !== 'user') return false;
  return typeof content === 'string'
    ? !content.startsWith('[Automatic ')
    : !content.some(({ type }) => type === 'tool_result');
}
