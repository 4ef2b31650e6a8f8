import type Anthropic from '@anthropic-ai/sdk';
import { isSameJsonText, STATE_VERSION } from '../../core';
import type { Approval, JsonObject, LoopState } from '../../core';
import { dropOpenServerCalls, readState } from '../../run';
import { applyPatch, diff } from './patch';
import type { Patch } from './patch';

const FORMAT = 1;

/** All that is stored of a conversation. */
export interface ConversationData {
  state: LoopState;
  /** The id of each message that was taken. */
  messageIds: readonly string[];
  /** Each decision that was taken, by call id. */
  decisions: readonly (readonly [id: string, decision: Pick<Approval, 'approved' | 'input'>])[];
}

/** A conversation as records hold it. The last reply's content is the index of its message. */
export type Document = Omit<ConversationData, 'state'> & {
  state: JsonObject & Pick<LoopState, 'messages' | 'serverCalls' | 'summarised'>;
};

type RecordJson = { v: number } & ({ snapshot: Document } | { patch: Patch });

/**
 * The record that takes a conversation from `before` to `after`. Give `before` as the store holds it,
 * so that the patch also brings an older state up to date.
 */
export function recordOf(
  before: Document | undefined,
  after: Document,
): { text: string; isSnapshot: boolean } {
  // A summary starts a new history, so a turn need not read anything older.
  const isSnapshot = !before || before.state.summarised?.count !== after.state.summarised?.count;
  const record: RecordJson = isSnapshot
    ? { v: FORMAT, snapshot: after }
    : { v: FORMAT, patch: diff(before, after) };
  return { text: JSON.stringify(record), isSnapshot };
}

/**
 * The conversation that some records add up to, and the messages that they hold, those that a summary
 * has replaced included. Undefined if there are none.
 */
export function readRecords(
  records: readonly { text: string }[],
): (ConversationData & { transcript: Anthropic.MessageParam[]; document: Document }) | undefined {
  const histories: { state: Document['state']; carried: number }[] = [];
  let document: Document | undefined;
  for (const { text } of records) {
    const record = JSON.parse(text) as RecordJson;
    if (record.v !== FORMAT) {
      throw new TypeError(
        `This conversation has format ${record.v}, from a newer toolhost. This one reads format ${FORMAT}, so upgrade it.`,
      );
    }
    if ('snapshot' in record) {
      document = record.snapshot;
      histories.push({ state: document.state, carried: document.state.summarised?.carried ?? 0 });
    } else applyPatch(document as Document, record.patch);
  }
  if (!document) return undefined;

  const { messages, lastReply } = document.state as Document['state'] & { lastReply?: JsonObject };
  const at = lastReply?.content;
  const reply =
    typeof at === 'number' ? { ...lastReply, content: messages[at]?.content } : lastReply;
  const state = readState({ ...document.state, lastReply: reply });
  let sent: Anthropic.MessageParam[] = [];
  for (const { state: history, carried } of histories) {
    const kept = history.summarised?.carried ?? 0;
    // If the API rejected a message that was carried past a summary, drop its earlier copy too.
    if (kept < carried) sent = sent.slice(0, kept - carried);
    // A server call that was open at a summary will never have a result.
    const settled = history === document.state ? history : dropOpenServerCalls(history);
    sent = sent.concat(settled.messages.slice(kept));
  }
  return { ...document, document, state, transcript: [...sent, ...(state.queued ?? [])] };
}

/** A conversation in the form that records hold. */
export function documentOf({ state, messageIds, decisions }: ConversationData): Document {
  const { lastReply, messages } = state;
  const at = messages.findLastIndex(({ role }) => role === 'assistant');
  const isInHistory = lastReply && isSameJsonText(lastReply.content, messages[at]?.content);
  const reply = isInHistory ? { ...lastReply, content: at } : lastReply;
  return { state: { version: STATE_VERSION, ...state, lastReply: reply }, messageIds, decisions };
}
