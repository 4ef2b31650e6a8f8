import type { ChatHistory } from '../chat-types';
import { newId, onPageChange } from './browser';
import { ChatState } from './chat-state';
import type { Reply } from './chat-state';
import { Images, partsOf } from './files';
import { findCall } from './messages';
import { query, Server } from './server';
import { Sync } from './sync';
import type { ConversationActions, ConversationView, Draft } from './types';
import type { ToolOutput, UseConversationOptions } from './types';

/** Tells the lists in this page that a chat has changed. */
export const chatChanges = new EventTarget();

/** One chat in a page: what the user does to it, and the view that React renders. */
export class PageChat {
  view: ConversationView;
  readonly actions: ConversationActions = {
    sendMessage: (draft) => this.send(draft),
    regenerate: (options) => this.regenerate(options?.messageId),
    retry: () => this.retry(),
    stop: () => this.stop(),
    addToolApprovalResponse: ({ id, approved, reason }) =>
      this.reply('approval-requested', {
        toolCallId: id,
        state: 'approval-responded',
        approval: { id, approved, reason },
      }),
    addToolOutput: (output) => this.reply('input-available', replyOf(output)),
    discard: (id) =>
      this.act(() => {
        this.state.obstacle = undefined;
        this.state.outbox.remove(id);
      }),
    clearError: () => this.act(() => undefined),
    loadMore: () => this.loadMore(),
    fetchFile: (url) => this.server.file(this.images.linkOf(url)),
  };
  private readonly server = new Server(() => this.options);
  private readonly images = new Images(this.server, () => this.publish());
  private readonly state: ChatState;
  private readonly sync: Sync;
  private readonly announcedCalls = new Set<string>();
  private listener: (() => void) | undefined;
  private announced: ChatHistory | undefined;
  /** Reading files takes time, and must not change the order of messages. */
  private queued: Promise<void> = Promise.resolve();

  constructor(public options: UseConversationOptions) {
    this.state = new ChatState(options.id, this.server.api);
    this.sync = new Sync(this.state, this.server, () => this.publish());
    this.view = this.state.view();
  }

  /** Follows the server until the function that it returns is called. */
  readonly subscribe = (listener: () => void): (() => void) => {
    const shown = new AbortController();
    this.listener = listener;
    this.state.outbox.restore();
    onPageChange(() => this.sync.wake(), shown.signal);
    this.sync.start(shown.signal);
    return () => {
      this.listener = undefined;
      shown.abort();
      this.state.outbox.leave();
      this.images.release();
    };
  };

  private send(draft: Draft): Promise<void> {
    const { outbox } = this.state;
    // Begun now, since an input's list of files empties when its form is reset.
    const reading = partsOf(draft, this.images);
    const queue = async (): Promise<void> => {
      const [, parts] = await Promise.all([earlier, reading]);
      if (parts.length === 0) return;
      const { messageId } = draft;
      const isTaken = this.state.messages.some(({ id }) => id === messageId);
      const unsent = isTaken ? undefined : outbox.messages.find(({ id }) => id === messageId);
      // No more calls should run for words that the user has taken back.
      if (isTaken && this.view.status === 'streaming') this.sync.stop().catch(() => undefined);
      const place = unsent
        ? { id: unsent.id, replaces: unsent.replaces, isEdited: true }
        : { id: newId(), replaces: messageId };
      this.act(() => outbox.put({ ...place, parts }));
    };
    const earlier = this.queued;
    return (this.queued = queue().catch((error: Error) => this.refuse(error)));
  }

  // It is sent as an edit that changes nothing. That has an id, so it is safe to send twice.
  private regenerate(messageId: string | undefined): void {
    const { messages, outbox, next, posting, failedTurn } = this.state;
    if (next || posting) return this.sync.wake();
    const sent = messages.filter(({ role }) => role === 'user');
    const end = messages.findIndex(({ id }) => id === (messageId ?? messages.at(-1)?.id));
    const asked = messages.slice(0, end + 1).findLast(({ role }) => role === 'user');
    if (!asked) return;
    if (failedTurn && asked === sent.at(-1)) return this.retry();
    this.act(() => outbox.put({ id: newId(), replaces: asked.id, parts: asked.parts }));
  }

  private retry(): void {
    const { state } = this;
    this.act(() => {
      state.obstacle = undefined;
      if (state.failedTurn && !state.next && !state.posting)
        state.retried = state.messages.findLast(({ role }) => role === 'user');
    });
  }

  private async stop(): Promise<void> {
    await this.queued;
    await this.sync.stop().then(
      () => this.act(() => undefined),
      (error: Error) => this.refuse(error),
    );
  }

  private reply(expectedState: string, reply: Reply): void {
    const { messages, replies } = this.state;
    const id = reply.toolCallId;
    if (replies.has(id) || findCall(messages, id)?.state !== expectedState) return;
    this.sync.sendAhead(reply);
    this.act(() => replies.set(id, reply));
  }

  private async loadMore(): Promise<void> {
    const { state } = this;
    const before = state.messages[0]?.id;
    if (!state.hasMore) return;
    try {
      const page = await this.server.json<ChatHistory>({ at: query({ id: state.id, before }) });
      if (state.messages[0]?.id !== before) return;
      state.messages = [...page.messages, ...state.messages];
      state.hasMore = page.hasMore;
      this.act(() => undefined);
    } catch (error) {
      this.refuse(error as Error);
    }
  }

  /** Makes a change that the user asked for, which outdates the refusal of an earlier one. */
  private act(change: () => unknown): void {
    this.state.refusal = undefined;
    change();
    this.sync.wake();
  }

  private refuse(error: Error): void {
    this.state.refusal = error;
    this.publish();
  }

  private publish(): void {
    const { history } = this.state;
    const view = this.state.view();
    if (this.options.headers && this.listener)
      view.messages = view.messages.map((message) => this.images.show(message));
    this.view = view;
    this.listener?.();
    if (!history || history.version === this.announced?.version) return;
    this.announced = history;
    chatChanges.dispatchEvent(new Event('change'));
    if (!this.listener) return;
    this.announceQuestions(history);
    this.sendStranded();
  }

  // A chat that the server has never had is in no list, so the user could not open it again.
  private sendStranded(): void {
    for (const id of this.state.outbox.stranded()) {
      const { state, sync } = new PageChat({ ...this.options, id });
      state.outbox.restore();
      state.outbox.leave();
      sync.wake();
    }
  }

  private announceQuestions({ messages }: ChatHistory): void {
    for (const part of messages.flatMap(({ parts }) => parts)) {
      const call = part.type === 'data-question' && findCall(messages, part.data.toolCallId);
      if (!call || this.announcedCalls.has(call.toolCallId)) continue;
      const { toolCallId, input, type } = call;
      this.announcedCalls.add(toolCallId);
      const toolCall = { toolCallId, toolName: type.slice('tool-'.length), input };
      const announce = async (): Promise<unknown> => this.options.onToolCall?.({ toolCall });
      announce().catch((error: Error) => this.refuse(error));
    }
  }
}

function replyOf(given: ToolOutput): Reply {
  const { toolCallId } = given;
  return given.state === 'output-error'
    ? { toolCallId, state: given.state, errorText: given.errorText }
    : { toolCallId, state: 'output-available', output: given.output };
}
