import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, EXPECT, isRecord, MAX_TIMER_MS, quote } from '../core';
import { userMessage, wholeNumber } from '../core';
import type { Awaitable, Expectations, PendingCall, RunEvent, RunParams } from '../core';
import type { MessageInput, RunningCall, ToolResult } from '../core';
import { LONG_RUN_OPTIONS, SIGNAL } from '../host';
import type { ContextOption, LongRunOptions } from '../host';
import type { ConversationStore } from './storage/store';

/** The longest id of a conversation or a message. */
export const MAX_ID_CHARS = 200;

/** Omits `messages` from each member of a union. */
type WithoutMessages<P> = P extends unknown ? Omit<P, 'messages'> : never;

/** The SDK's request parameters, without `messages`. */
export type ConversationParams = WithoutMessages<RunParams>;

/** The options of `new Conversations()`. */
export interface ConversationsOptions<C = unknown, O = unknown> extends LongRunOptions<O> {
  /** The request's parameters, or a function that is asked for them once a turn. */
  params: ConversationParams | ((context: C) => Awaitable<ConversationParams>);
  /** `postgresStore(pool)`, a store of your own, or `memoryStore()`, which forgets everything at exit. */
  store: ConversationStore;
  /** How long a process that has died or stalled keeps a conversation from others. Default: 30,000. */
  leaseMs?: number;
  /** Gets the events of turns that have no listener of their own, such as one that a late result starts. */
  onEvent?: (conversationId: string, event: RunEvent) => unknown;
}

/** The options of `decide` and `complete`. */
export type TurnOptions<C = unknown> = ContextOption<C> & {
  signal?: AbortSignal;
  /** It is not awaited, and what it throws does not affect the turn. */
  onEvent?: (event: RunEvent) => unknown;
  /** While another turn is under way: wait for it (the default), or throw `BUSY`. */
  whenBusy?: 'wait' | 'reject';
};

/** The options of `send`. */
export type SendOptions<C = unknown> = TurnOptions<C> & {
  /** A message whose id was seen before is not sent again, so a retry is safe. */
  messageId?: string;
  /** What becomes of the calls that wait for approval. Default: `'keep'`, which needs `asyncTools`. */
  pending?: 'decline' | 'keep';
};

/** A stored conversation, as `get` gives it. */
export interface StoredConversation {
  /** A turn is under way, in any process. */
  busy: boolean;
  /** The whole transcript. Summaries are not part of it, and what they replaced is. */
  messages: Anthropic.MessageParam[];
  /** The `messageId` of each message that was sent with one, oldest first. */
  messageIds: string[];
  pending: PendingCall[];
  /** `progress` is a call's latest, if its method runs in this process. */
  running: (RunningCall & { progress?: string })[];
  /** Calls whose results are not in `messages` yet, such as one beside a call that awaits approval. */
  finished: { id: string; result: ToolResult }[];
  /** Summed over the conversation. */
  usage: Anthropic.Usage;
}

/** A call that waits for a decision, in any conversation. */
export interface PendingApproval extends PendingCall {
  conversationId: string;
  /** The conversation's owner. Undefined if it began on a host without a `principal`. */
  principal: string | undefined;
}

/** The options of `pending`. */
export interface PendingOptions {
  /** Default: 100. */
  limit?: number;
  /** The last item of the previous page. */
  after?: Pick<PendingApproval, 'conversationId' | 'id'>;
}

const ID = {
  holds: (value: unknown) =>
    typeof value === 'string' && value !== '' && value.length <= MAX_ID_CHARS,
  as: `text of 1 to ${MAX_ID_CHARS} characters`,
};

const TURN = {
  context: EXPECT.anything,
  signal: SIGNAL,
  onEvent: EXPECT.callback,
  whenBusy: { holds: (value) => value === 'wait' || value === 'reject', as: "'wait' or 'reject'" },
} satisfies Expectations;

/** What the options of the constructor and of each kind of method must be. */
export const EXPECTED = {
  create: {
    params: {
      holds: (value) => isRecord(value) || EXPECT.callback.holds(value),
      as: '{ model, max_tokens }, or a function that returns that',
    },
    store: {
      holds: (value) => isRecord(value) && EXPECT.callback.holds(value.append),
      as: 'memoryStore(), postgresStore(pool) or another ConversationStore',
    },
    leaseMs: {
      holds: (value) => EXPECT.duration.holds(value) && (value as number) <= MAX_TIMER_MS,
      as: 'a number of milliseconds above 0, and under 24 days',
    },
    onEvent: EXPECT.callback,
    ...LONG_RUN_OPTIONS,
  },
  turn: TURN,
  send: {
    ...TURN,
    messageId: ID,
    pending: {
      holds: (value) => value === 'decline' || value === 'keep',
      as: "'decline' or 'keep'",
    },
  },
  context: { context: EXPECT.anything },
  pending: {
    limit: {
      ...wholeNumber(1),
      holds: (value) => Number.isSafeInteger(value) && (value as number) > 0,
    },
    after: {
      holds: (value) =>
        isRecord(value) && ID.holds(value.conversationId) && typeof value.id === 'string',
      as: 'the last item of the previous page',
    },
  },
} satisfies Record<string, Expectations>;

/** Throws a `TypeError` unless a value can be a conversation's id. */
export function checkId(id: unknown): void {
  if (!ID.holds(id))
    throw new TypeError(`A conversation's id must be ${ID.as}, but got ${quote(id)}.`);
}

/** Throws a `TypeError` unless a value can name an owner, as the result of `principal` does. */
export function checkOwner(owner: unknown): void {
  if ((typeof owner !== 'string' || owner === '') && !Number.isFinite(owner)) {
    throw new TypeError(
      `setOwner takes the string or number that principal returns for the owner, but got ${quote(owner)}. Write chat.setOwner(id, user.id).`,
    );
  }
}

/** Throws a `TypeError` unless a value can be a user's message. */
export function checkMessage(message: MessageInput): void {
  if (message === undefined) throw new TypeError('send takes an id and then a message.');
  // Claude would believe it, and the API would then refuse the real result for ever.
  if (blocksOf(userMessage(message)).some(({ type }) => type === 'tool_result'))
    throw new TypeError("A message cannot hold a tool_result. Give a call's result to complete().");
}
