import type Anthropic from '@anthropic-ai/sdk';
import { isSameJsonText, STATE_VERSION } from '../../core';
import type { Approval, JsonObject, LoopState, RunEvent, RunResult } from '../../core';
import { readState } from '../../run';

/** A message of a stored conversation. Only one that the user sent has an `id`. */
export type StoredMessage = Anthropic.MessageParam & { id?: string };

/** What there is to say of a turn that did not simply end as `done`. */
export interface TurnOutcome extends Partial<Pick<RunResult, 'status' | 'reason'>> {
  /** Why the turn failed, in words that are safe to show. */
  error?: string;
  /** What Claude no longer sees since this turn. */
  recoveries?: Extract<RunEvent, { type: 'recovery' }>[];
}

/** A conversation as a turn works with it. Older messages and ids are elsewhere in the store. */
export interface ConversationData {
  state: LoopState;
  /** Where the last history ends whose messages have no entries, so that they must be searched for. */
  unindexed?: Earlier;
  /** Each recent decision, by call id. */
  decisions: readonly (readonly [id: string, decision: Pick<Approval, 'approved' | 'input'>])[];
  /** Ids that were taken, but that no message of the state has. */
  messageIds?: readonly string[];
  /** The outcome of the latest turn. */
  outcome?: TurnOutcome;
  /** The outcomes of the turns before it, by the id of the user's message. */
  outcomes?: readonly (readonly [id: string, outcome: TurnOutcome])[];
  /** No turn starts by itself. After a stop, only a person's new word starts one. */
  paused?: 'stopped' | 'aborted';
  /** The keys of the open calls that belong to earlier turns, which a stop leaves alone. */
  earlierCalls?: readonly string[];
  /** Names the context of the last turn that somebody started, while a turn may follow by itself. */
  contextId?: string;
  /** How often the conversation was rewound. */
  edits?: number;
}

/** Where the history that a summary replaced ends in the log. */
export interface Earlier {
  position: number;
  /** How many of its last messages are not part of the transcript. */
  omits?: number;
}

/** A conversation as records hold it: the state's fields, and the rest under `chat`. */
export type Document = JsonObject &
  Pick<LoopState, 'id' | 'messages' | 'summarised'> & {
    chat: Omit<ConversationData, 'state'>;
    earlier?: Earlier;
    /** The conversation's title, once a summary has replaced the first message. */
    title?: string;
  };

const COUNTS = [
  'input_tokens',
  'output_tokens',
  'cache_creation_input_tokens',
  'cache_read_input_tokens',
] as const;

/** A conversation in the form that records hold, which leaves out what can be derived. */
export function documentOf({ state, ...chat }: ConversationData): Document {
  const { revision: _, usage, lastReply, ...rest } = state;
  const isInHistory = isSameJsonText(lastReply?.content, lastAnswerIn(state.messages));
  const reply = lastReply && {
    ...lastReply,
    content: isInHistory ? undefined : lastReply.content,
    usage: packed(lastReply.usage),
  };
  const ids = new Set(chat.outcomes && userMessagesOf(state).map(({ id }) => id));
  // The others stay in the history that has their messages.
  const outcomes = chat.outcomes?.filter(([id]) => ids.has(id));
  return {
    version: STATE_VERSION,
    ...rest,
    usage: packed(usage),
    lastReply: reply,
    chat: { ...chat, outcomes },
  };
}

/** The conversation that a document holds, as of the record at `position`. */
export function dataOf(document: Document, position: number): ConversationData {
  const { chat, earlier: _, title: __, ...rest } = document;
  const reply = rest.lastReply as JsonObject | undefined;
  const lastReply = reply && {
    ...reply,
    content: reply.content ?? lastAnswerIn(rest.messages),
    usage: unpacked(reply.usage),
  };
  const state = { ...rest, revision: position + 1, usage: unpacked(rest.usage), lastReply };
  return { ...chat, state: readState(state) };
}

/** The messages of a state that the user sent, those that wait to be delivered included. */
export function userMessagesOf({
  messages,
  queued = [],
}: Pick<LoopState, 'messages' | 'queued'>): (StoredMessage & { id: string })[] {
  const all: StoredMessage[] = [...messages, ...queued];
  return all.filter((one): one is StoredMessage & { id: string } => one.id !== undefined);
}

function lastAnswerIn(messages: LoopState['messages']): unknown {
  return messages.findLast(({ role }) => role === 'assistant')?.content;
}

// These counts change with every reply, and their names are longer than a short message.
function packed(usage: Anthropic.Usage | undefined): JsonObject | undefined {
  if (!usage || COUNTS.some((name) => usage[name] === undefined)) return usage && { ...usage };
  const others = Object.entries(usage).filter(([name]) => !COUNTS.some((one) => one === name));
  return { tokens: COUNTS.map((name) => usage[name]), ...Object.fromEntries(others) };
}

function unpacked(stored: unknown): unknown {
  const { tokens, ...others } = (stored ?? {}) as { tokens?: number[] };
  if (!tokens) return stored;
  return { ...Object.fromEntries(COUNTS.map((name, at) => [name, tokens[at]])), ...others };
}
