import { blocksOf, EXPECT, isRecord, MAX_TIMER_MS, quote } from '../core';
import { userMessage, wholeNumber } from '../core';
import type { Awaitable, Expectations, RunEvent, RunParams } from '../core';
import type { MessageInput } from '../core';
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
export interface ConversationsOptions<C = unknown, O = unknown> extends LongRunOptions<O, C> {
  /** The request's parameters, or a function that is asked for them once a turn. */
  params: ConversationParams | ((context: C) => Awaitable<ConversationParams>);
  /** `postgresStore(pool)`, a store of your own, or `memoryStore()`, which forgets everything at exit. */
  store: ConversationStore;
  /** How long a process that has died or stalled keeps a conversation from others. Default: 30,000. */
  leaseMs?: number;
  /**
   * Gives a fresh context for a turn that nobody started, such as one for a late result. Without it,
   * that turn uses this process's last context, unless another process has taken a turn since.
   */
  contextFor?: (principal: string) => Awaitable<C>;
  /** Gets the events of turns that have no listener of their own, such as one that a late result starts. */
  onEvent?: (conversationId: string, event: RunEvent) => unknown;
}

/** The options of `watch`. */
export type WatchOptions<C = unknown> = ContextOption<C> & {
  /** Ends the watch, without an error. */
  signal?: AbortSignal;
};

/** The options of `decide`, `complete` and `answer`. */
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
  /** The id of a message of the user's. It and all that followed it are taken back first. */
  replaces?: string;
  /** What becomes of the calls that wait for approval. Default: `'keep'`, which needs `asyncTools`. */
  pending?: 'decline' | 'keep';
};

const ID = {
  holds: (value: unknown) =>
    typeof value === 'string' && value !== '' && value.length <= MAX_ID_CHARS,
  as: `text of 1 to ${MAX_ID_CHARS} characters`,
};

const OWNER = {
  holds: (value: unknown) => (typeof value === 'string' && value !== '') || Number.isFinite(value),
  as: 'the string or number that principal returns for the owner',
};

const LIMIT = {
  ...wholeNumber(1),
  holds: (value: unknown) => Number.isSafeInteger(value) && (value as number) > 0,
};

const LIST = {
  limit: LIMIT,
  after: {
    holds: (value) =>
      isRecord(value) && ID.holds(value.id) && Number.isSafeInteger(value.updatedAt),
    as: 'the last item of the previous page',
  },
} satisfies Expectations;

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
    contextFor: EXPECT.callback,
    onEvent: EXPECT.callback,
    ...LONG_RUN_OPTIONS,
  },
  turn: TURN,
  send: {
    ...TURN,
    messageId: ID,
    replaces: ID,
    pending: {
      holds: (value) => value === 'decline' || value === 'keep',
      as: "'decline' or 'keep'",
    },
  },
  context: { context: EXPECT.anything },
  regenerate: { ...TURN, messageId: ID },
  get: { context: EXPECT.anything, last: wholeNumber(1), before: ID },
  watch: { context: EXPECT.anything, signal: SIGNAL },
  list: { context: EXPECT.anything, ...LIST },
  listAll: LIST,
  purge: {
    principal: OWNER,
    olderThanMs: {
      holds: (value) => typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER,
      as: 'a number of milliseconds from 0 up',
    },
  },
  pending: {
    principal: OWNER,
    limit: LIMIT,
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
  if (!OWNER.holds(owner)) {
    throw new TypeError(
      `setOwner takes the string or number that principal returns for the owner, but got ${quote(owner)}. Write chat.setOwner(id, user.id).`,
    );
  }
}

/** Throws a `TypeError` for a filter that is given as undefined, which would match everyone's conversations. */
export function checkFilters(options: object, method: string): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined && (name === 'principal' || name === 'olderThanMs'))
      throw new TypeError(
        `${method}: ${name} is undefined. Give it a value, or leave the key out.`,
      );
  }
}

/** Throws a `TypeError` unless a value can be a call's id. */
export function checkCallId(id: unknown): void {
  if (typeof id !== 'string') throw new TypeError(`A call's id is text, but got ${quote(id)}.`);
}

/** Throws a `TypeError` unless a value can be a user's message. */
export function checkMessage(message: MessageInput): void {
  if (message === undefined) throw new TypeError('send takes an id and then a message.');
  const types = blocksOf(userMessage(message)).map(({ type }) => type);
  if (types.includes('tool_use'))
    throw new TypeError('A message cannot hold a tool_use. Only Claude makes calls.');
  // Claude would believe it, and the API would then refuse the real result for ever.
  if (types.includes('tool_result'))
    throw new TypeError("A message cannot hold a tool_result. Give a call's result to complete().");
}
