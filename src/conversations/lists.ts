import type { PendingCall } from '../core';
import { escaped, unescaped } from './storage/store';
import type { ConversationStore } from './storage/store';

const DEFAULT_PAGE_SIZE = 100;

/** A conversation in a list. Times are in milliseconds since 1970, by the store's clock. */
export interface ListedConversation {
  id: string;
  /** The start of the first message. */
  title: string;
  createdAt: number;
  /** When it was last written to. */
  updatedAt: number;
}

/** The options of `list` and `listAll`. */
export interface ListOptions {
  /** Default: 100. */
  limit?: number;
  /** The last item of the previous page. */
  after?: Pick<ListedConversation, 'id' | 'updatedAt'>;
}

/** A call that waits for a decision, in any conversation. */
export interface PendingApproval extends PendingCall {
  conversationId: string;
  /** The conversation's owner. Undefined if it began on a host without a `principal`. */
  principal: string | undefined;
  /** Since when it has waited, in milliseconds since 1970. */
  requestedAt: number;
}

/** The options of `pending`. */
export interface PendingOptions {
  /** Only this owner's calls. */
  principal?: string | number;
  /** Default: 100. */
  limit?: number;
  /** The last item of the previous page. */
  after?: Pick<PendingApproval, 'conversationId' | 'id'>;
}

/** One page of an owner's conversations, or of all, the latest first. */
export async function listConversations(
  store: ConversationStore,
  principal: string | undefined,
  { limit = DEFAULT_PAGE_SIZE, after }: ListOptions,
): Promise<(ListedConversation & { principal: string | undefined })[]> {
  const page = await store.list({
    limit,
    principal: storedForm(principal),
    after: after && { id: escaped(after.id), updatedAt: after.updatedAt },
  });
  return page.map(({ id, principal: owner, title, createdAt, updatedAt }) => ({
    id: unescaped(id),
    principal: owner === undefined ? undefined : unescaped(owner),
    title: unescaped(title),
    createdAt,
    updatedAt,
  }));
}

/** One page of the calls that wait for a decision, oldest first. */
export async function listPending(
  store: ConversationStore,
  { principal, limit = DEFAULT_PAGE_SIZE, after }: PendingOptions,
): Promise<PendingApproval[]> {
  const calls = await store.pending({
    limit,
    principal: storedForm(principal),
    after: after && { conversationId: escaped(after.conversationId), id: escaped(after.id) },
  });
  return calls.map(({ text, requestedAt }) => ({
    ...(JSON.parse(text) as PendingApproval),
    requestedAt,
  }));
}

/** An owner as a store knows it. */
export function storedForm(principal: string | number | undefined): string | undefined {
  return principal === undefined ? undefined : escaped(String(principal));
}
