import type { CallEnding, ChatHistory, ChatMessage, Part } from '../chat-types';
import { before, withCall, withOpenQuestions } from './messages';
import { Outbox } from './outbox';
import type { Unsent } from './outbox';
import type { ConversationView } from './types';

/** A decision or an answer, as the fields that it gives to its call's part. */
export type Reply = { toolCallId: string } & (
  | { state: 'approval-responded'; approval: { id: string; approved: boolean; reason?: string } }
  | CallEnding
);

/** Something that waits to be posted. */
export type Outgoing = Unsent | Reply;

/** All that a page knows of a chat. */
export class ChatState {
  /** The stored messages, and the answer under way. */
  messages: ChatMessage[] = [];
  history: ChatHistory | undefined;
  hasMore = false;
  readonly outbox: Outbox;
  /** By call id. They are not stored, so that no old click approves anything after a reload. */
  readonly replies = new Map<string, Reply>();
  /** A stored message whose failed turn is to be continued. */
  retried: Unsent | undefined;
  /** What is being posted, until its answer has ended. */
  posting: Outgoing | undefined;
  isStreaming = false;
  /** Why the last request failed, while it is tried again. */
  failure: Error | undefined;
  /** Why the server refused what the user last did. */
  refusal: Error | undefined;
  /** Why messages wait until the chat changes. */
  obstacle: Error | undefined;
  /** Why the last turn failed. */
  failedTurn: Error | undefined;

  constructor(
    readonly id: string,
    api: string,
  ) {
    this.outbox = new Outbox(api, id);
  }

  /** What to post next. A reply goes first, since a message may have to wait for it. */
  get next(): Outgoing | undefined {
    const [reply] = this.replies.values();
    const message = this.outbox.messages.find(({ refusal }) => refusal === undefined);
    return reply ?? this.retried ?? (this.obstacle ? undefined : message);
  }

  /** Takes the newest page, and keeps the older ones that lead up to it. */
  setHistory(history: ChatHistory): void {
    const older = before(this.messages, history.messages[0]?.id);
    const isJoined = history.hasMore && older.length > 0 && older.length < this.messages.length;
    this.messages = isJoined ? [...older, ...history.messages] : history.messages;
    if (!isJoined) this.hasMore = history.hasMore;
    const isSame = history.version === this.history?.version;
    this.history = history;
    this.isStreaming = false;
    this.outbox.setUser(history.user);
    for (const { id } of history.messages) this.outbox.confirm(id);
    if (isSame) return;
    this.obstacle = undefined;
    const end: Part | undefined = history.messages.at(-1)?.parts.at(-1);
    const hasFailed = end?.type === 'data-end' && end.data.status === 'failed';
    this.failedTurn = hasFailed ? new Error(end.data.message) : undefined;
  }

  view(): ConversationView {
    const isAnswering = this.isStreaming || (this.history?.busy === true && !this.failure);
    const isSubmitted = this.posting !== undefined || (this.next !== undefined && !this.failure);
    const failedTurn = isAnswering || isSubmitted ? undefined : this.failedTurn;
    const error = this.refusal ?? this.failure ?? this.obstacle ?? failedTurn;
    const idle = error ? 'error' : 'ready';
    return {
      id: this.id,
      messages: this.shownMessages(),
      status: isAnswering ? 'streaming' : isSubmitted ? 'submitted' : idle,
      error,
      isLoaded: this.history !== undefined,
      hasMore: this.hasMore,
    };
  }

  private shownMessages(): ChatMessage[] {
    let shown = this.messages.filter(({ parts }) =>
      parts.some(({ type }) => type !== 'step-start'),
    );
    for (const reply of this.replies.values()) shown = withCall(shown, reply.toolCallId, reply);
    shown = withOpenQuestions(shown);
    const unsent = this.outbox.messages.filter(({ id }) => !shown.some((one) => one.id === id));
    for (const { replaces, refusal } of unsent) if (!refusal) shown = before(shown, replaces);
    return [...shown, ...unsent.map((message) => this.showUnsent(message))];
  }

  private showUnsent(message: Unsent): ChatMessage {
    const { id, parts, refusal } = message;
    const waiting = this.failure ? 'unsent' : message === this.posting ? 'sending' : 'queued';
    const metadata: ChatMessage['metadata'] = refusal
      ? { delivery: 'refused', error: refusal }
      : { delivery: waiting };
    return { id, role: 'user', parts, metadata };
  }
}
