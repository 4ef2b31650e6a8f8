import type Anthropic from '@anthropic-ai/sdk';
import { idOf } from '../../core';
import type { Approval, Call } from '../../core';
import { dataOf } from '../log/document';
import type { Document } from '../log/document';
import { replay } from '../log/records';
import type { Replayed } from '../log/records';
import type { ConversationStore } from '../storage/store';
import type { History } from './histories';

// Past this, the replies that are still missing go without their figures.
const MAX_LOG_CHARS = 50_000_000;

/** What the log knows of a reply beside its content. */
export interface ReplyFacts extends Pick<Anthropic.Message, 'usage' | 'model' | 'stop_reason'> {
  /** By Claude's id for each of its calls, the id that the app knows the call by. */
  callIds: Map<string, string>;
}

/** What the log knows of some messages. A state keeps only its last reply's usage, and no approver's name. */
export interface LoggedFacts {
  /** By the index of the message in its state. */
  replies: Map<number, ReplyFacts>;
  /** By the id that the app knows the call by. */
  decisions: Map<string, Approval>;
}

/** Reads a history's log backwards, a snapshot at a time, until it has seen the message `from` written. */
export async function loggedFacts(
  store: ConversationStore,
  conversationId: string,
  { data: { state }, earlier }: History,
  from: number,
): Promise<LoggedFacts> {
  const facts: LoggedFacts = { replies: new Map(), decisions: new Map() };
  const start = earlier?.position ?? -1;
  let chars = 0;
  for (let upTo = state.revision - 1; upTo > start && chars < MAX_LOG_CHARS;) {
    const { records } = await store.read(conversationId, { upTo });
    const replies = new Map<number, ReplyFacts>();
    let replayed: Replayed | undefined;
    let lastSeen = '';
    let isEnough = false;
    for (const record of records) {
      chars += record.text.length;
      const { document, takesPatch } = (replayed = replay([record], replayed) as Replayed);
      // An older format cannot be read a record at a time.
      if (!takesPatch || document.id !== state.id) return facts;
      // An edit may have taken the conversation back from a later history.
      if (document.earlier?.position !== earlier?.position) continue;
      if (record === records[0]) isEnough = document.messages.length <= from;
      addDecisions(facts.decisions, document);

      const seen = JSON.stringify([document.lastReply, document.usage]);
      if (seen !== lastSeen) addReply(replies, document, record.position);
      lastSeen = seen;
    }
    // After an edit, an older reply had the same place.
    for (const [at, reply] of replies) {
      const newer = facts.replies.get(at);
      if (!newer || newer.callIds.size === 0) facts.replies.set(at, withCallIds(newer, reply));
    }
    if (isEnough || !records[0]) break;
    upTo = records[0].position - 1;
  }
  return facts;
}

// A snapshot may hold a reply whose calls are answered, and only the records before it name those.
function withCallIds(newer: ReplyFacts | undefined, older: ReplyFacts): ReplyFacts {
  return newer ? { ...newer, callIds: older.callIds } : older;
}

function addReply(replies: Map<number, ReplyFacts>, document: Document, position: number): void {
  const stored = document.lastReply as Partial<Anthropic.Message> | undefined;
  // A reply is stored with its content only if that is not the last answer in the history.
  if (!stored || stored.content) return;
  const { lastReply, messages, calls } = dataOf(document, position).state;
  const { usage, model, stop_reason: reason } = lastReply as Anthropic.Message;
  const at = messages.findLastIndex(({ role }) => role === 'assistant');
  const callIds = new Map(calls.map((call) => [call.block.id, idOf(call)]));
  replies.set(at, {
    // The next patch changes the document in place.
    usage: structuredClone(usage),
    model,
    stop_reason: reason,
    callIds: callIds.size > 0 ? callIds : (replies.get(at)?.callIds ?? callIds),
  });
}

function addDecisions(decisions: Map<string, Approval>, document: Document): void {
  const { calls = [], background = [] } = document as { calls?: Call[]; background?: Call[][] };
  for (const [id, verdict] of document.chat.decisions)
    if (!decisions.has(id)) decisions.set(id, structuredClone(verdict));
  for (const call of [...calls, ...background.flat()])
    if (call.decision) decisions.set(idOf(call), structuredClone(call.decision));
}
