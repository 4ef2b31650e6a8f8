import { principalOf } from '../call';
import { checkOptions, ResumeError } from '../core';
import type { Decision, MessageInput, RunResult } from '../core';
import { isClient, isToolHost, loopNow, PRINCIPAL_EXAMPLE, runtimeOf } from '../host';
import type { ClaudeClient, ContextOption, OptionalUnlessContext, ToolHost } from '../host';
import { storeOwner } from './edits';
import { deleteConversation, purge } from './erase';
import type { PurgeOptions } from './erase';
import { listConversations, listPending } from './lists';
import type { ListedConversation, ListOptions, PendingApproval, PendingOptions } from './lists';
import { LiveConversation } from './live-conversation';
import type { Shared } from './live-conversation';
import { checkCallId, checkFilters, checkId, checkMessage, checkOwner, EXPECTED } from './options';
import type { ConversationsOptions, SendOptions, TurnOptions, WatchOptions } from './options';
import { checkHostOf, HOST, lacksOwner, needsPrincipal } from './owners';
import { readRecords } from './log/records';
import { stopTurn } from './stop';
import { retrying } from './storage/retrying-store';
import { escaped } from './storage/store';
import type { PageOptions } from './transcript/page';
import { readConversation } from './transcript/read';
import type { StoredConversation } from './transcript/read';
import type { TurnInput } from './turn/apply-input';
import { takeTurn } from './turn/take-turn';
import type { WatchEvent } from './watch/step-events';
import { watchConversation } from './watch/watch';

const DEFAULT_LEASE_MS = 30_000;

/**
 * Stored conversations that any number of processes can serve. `C` is the host's context, and `O` the
 * type of the `output` option.
 *
 * @example
 * ```ts
 * const chat = new Conversations(host, client, { params, store: postgresStore(pool) });
 * const { text } = await chat.send('chat-1', 'Where is my order?');
 * ```
 */
export class Conversations<C = unknown, O = unknown> {
  private readonly shared: Shared;
  private readonly closing = new AbortController();

  constructor(host: ToolHost<C>, client: ClaudeClient, options: ConversationsOptions<C, O>) {
    if (!isToolHost(host)) throw new TypeError('The first argument must be a ToolHost.');
    if (!isClient(client))
      throw new TypeError("The second argument must be the SDK's client, or client.beta.");
    checkOptions(options ?? {}, EXPECTED.create, 'Conversations');
    if (!options?.params)
      throw new TypeError('Conversations needs params, such as { model, max_tokens }.');
    if (!options.store) {
      throw new TypeError(
        'Conversations needs a store to keep chats and approvals in. Pass store: postgresStore(pool), or store: memoryStore() if a restart may lose them all.',
      );
    }
    Object.defineProperty(this, HOST, { value: host });
    checkHostOf(this, ({ principal }) => {
      if (options.contextFor && !principal) throw needsPrincipal('Conversations');
    });
    this.shared = {
      // Read at first use, since in a Nest app the host is complete only once every provider is.
      get runtime() {
        return runtimeOf(host);
      },
      client,
      store: retrying(options.store),
      leaseMs: options.leaseMs ?? DEFAULT_LEASE_MS,
      options: options as ConversationsOptions,
      closing: this.closing.signal,
      live: new Map(),
      feeds: new Map(),
    };
  }

  /**
   * Sends the user's message, and resolves when Claude ends its turn, waits or needs an approval. The
   * first message creates the conversation.
   */
  async send(
    id: string,
    message: MessageInput,
    ...[options]: OptionalUnlessContext<C, SendOptions<C>>
  ): Promise<RunResult<O>> {
    checkOptions(options ?? {}, EXPECTED.send, 'send');
    checkMessage(message);
    const { messageId, replaces, pending } = options ?? {};
    return this.turn(id, { message, messageId, replaces, pending }, options);
  }

  /**
   * Has Claude answer the user's last message again, or the one with the id `messageId`. All that
   * followed that message is taken back. A turn that failed or has not ended is continued instead.
   */
  async regenerate(
    id: string,
    ...[options]: OptionalUnlessContext<C, TurnOptions<C> & { messageId?: string }>
  ): Promise<RunResult<O>> {
    checkOptions(options ?? {}, EXPECTED.regenerate, 'regenerate');
    return this.turn(id, { regenerates: true, replaces: options?.messageId }, options);
  }

  /** Approves or declines pending calls, by id, and lets the conversation go on. `context` is the owner's. */
  async decide(
    id: string,
    decisions: Record<string, Decision>,
    ...[options]: OptionalUnlessContext<C, TurnOptions<C>>
  ): Promise<RunResult<O>> {
    checkOptions(options ?? {}, EXPECTED.turn, 'decide');
    return this.turn(
      id,
      { decisions: decisions ?? null, decidedAt: Math.floor(loopNow()) },
      options,
    );
  }

  /** Gives a deferred call its result, and lets the conversation go on. An `Error` fails the call. */
  async complete(
    id: string,
    callId: string,
    value: unknown,
    ...[options]: OptionalUnlessContext<C, TurnOptions<C>>
  ): Promise<RunResult<O>> {
    checkOptions(options ?? {}, EXPECTED.turn, 'complete');
    checkCallId(callId);
    return this.turn(id, { results: { [callId]: value } }, options);
  }

  /**
   * The owner's answer to a deferred call whose tool has `answer`. The value is checked like an input,
   * and rejected with `INVALID_ANSWER`. An `Error` fails the call.
   */
  async answer(
    id: string,
    callId: string,
    value: unknown,
    ...[options]: OptionalUnlessContext<C, TurnOptions<C>>
  ): Promise<RunResult<O>> {
    checkOptions(options ?? {}, EXPECTED.turn, 'answer');
    checkCallId(callId);
    return this.turn(id, { answer: { callId, value } }, options);
  }

  /**
   * Ends the turn under way, or else the last one, from any process. Within two seconds its request,
   * calls and background methods are aborted, and its pending calls are declined. No turn starts by
   * itself until the next message or decision.
   */
  async stop(id: string, ...[options]: OptionalUnlessContext<C, ContextOption<C>>): Promise<void> {
    checkOptions(options ?? {}, EXPECTED.context, 'stop');
    this.checkContext(options?.context);
    checkId(id);
    // Also after `close`, which waits for the very work that is to be stopped.
    const live = LiveConversation.of(this.shared, id);
    return live.keepAliveFor(stopTurn(live, options?.context));
  }

  /**
   * The conversation as it is stored now, or undefined if there is none. It does not wait for a turn.
   * `last` and `before` read its transcript in pages.
   */
  async get(
    id: string,
    ...[options]: OptionalUnlessContext<C, ContextOption<C> & PageOptions>
  ): Promise<StoredConversation | undefined> {
    return readConversation(this.reader(id, options), id, options ?? {}, true);
  }

  /**
   * The events of the turn under way, from its beginning, and of every later one, whichever process
   * takes it. It waits for a conversation that does not exist yet, and ends when that is deleted.
   */
  watch(
    id: string,
    ...[options]: OptionalUnlessContext<C, WatchOptions<C>>
  ): AsyncGenerator<WatchEvent, void> {
    checkId(id);
    checkOptions(options ?? {}, EXPECTED.watch, 'watch');
    this.checkContext(options?.context);
    const signal = AbortSignal.any([
      this.closing.signal,
      ...(options?.signal ? [options.signal] : []),
    ]);
    return watchConversation(this.shared, id, options?.context, signal);
  }

  /** The conversations that `context` owns, the latest first. It needs a host with a `principal`. */
  async list(
    ...[options]: OptionalUnlessContext<C, ContextOption<C> & ListOptions>
  ): Promise<ListedConversation[]> {
    checkOptions(options ?? {}, EXPECTED.list, 'list');
    const owner = principalOf(this.shared.runtime.options, options?.context);
    if (owner === undefined) {
      throw new TypeError(
        `list gives one owner's conversations, but the host has no principal. Give it ${PRINCIPAL_EXAMPLE}, or use listAll.`,
      );
    }
    const page = await listConversations(this.shared.store, owner, options ?? {});
    return page.map(({ principal: _, ...conversation }) => conversation);
  }

  /** Every owner's conversations, and those with none, the latest first. Guard who may ask. */
  async listAll(
    options: ListOptions = {},
  ): Promise<(ListedConversation & { principal: string | undefined })[]> {
    checkOptions(options, EXPECTED.listAll, 'listAll');
    return listConversations(this.shared.store, undefined, options);
  }

  /** The calls that wait for a decision, oldest first. Without `principal` they are every user's, so guard who may ask. */
  async pending(options: PendingOptions = {}): Promise<PendingApproval[]> {
    checkOptions(options, EXPECTED.pending, 'pending');
    checkFilters(options, 'pending');
    return listPending(this.shared.store, options);
  }

  /**
   * Deletes an owner's conversations, or old ones, and gives their number. An owner's turns under way
   * are stopped. Age alone skips a conversation in which a turn or a method is running.
   */
  async purge(options: PurgeOptions): Promise<number> {
    checkOptions(options ?? {}, EXPECTED.purge, 'purge');
    checkFilters(options ?? {}, 'purge');
    if (options?.principal === undefined && options?.olderThanMs === undefined)
      throw new TypeError('purge needs a filter: { principal }, { olderThanMs } or both.');
    this.checkOpen();
    return purge(this.shared, options);
  }

  /** Deletes a conversation, once any turn under way has ended. Its background methods are aborted. */
  async delete(
    id: string,
    ...[options]: OptionalUnlessContext<C, ContextOption<C>>
  ): Promise<void> {
    checkOptions(options ?? {}, EXPECTED.context, 'delete');
    this.checkContext(options?.context);
    return this.withLive(id, (live) => deleteConversation(live, options?.context));
  }

  /**
   * Gives an owner to a conversation that began on a host without a `principal`, once any turn under
   * way has ended. The same owner again changes nothing, and another is rejected with `NOT_OWNER`.
   * Take `principal` from your own records: whoever asks for a conversation may not be its owner.
   */
  async setOwner(id: string, principal: string | number): Promise<void> {
    checkId(id);
    checkOwner(principal);
    const owner = String(principal);
    // Read first, so that a conversation that has an owner is not locked for nothing.
    const { records } = await this.shared.store.read(escaped(id));
    if (lacksOwner(readRecords(records), id, owner))
      await this.withLive(id, (live) => storeOwner(live, owner));
  }

  /** Takes no more turns, and waits for those under way, for background methods and for their results. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.shared.live.values()].map((conversation) => conversation.close()));
  }

  /** Checks the arguments of a read, and gives what it reads with. */
  private reader(id: string, options: { context?: unknown } | undefined): Shared {
    checkId(id);
    checkOptions(options ?? {}, EXPECTED.get, 'get');
    this.checkContext(options?.context);
    return this.shared;
  }

  private turn(id: string, input: TurnInput, options: TurnOptions = {}): Promise<RunResult<O>> {
    this.checkContext(options.context);
    return this.withLive(id, (live) => takeTurn(live, input, options)) as Promise<RunResult<O>>;
  }

  private checkContext(context: unknown): void {
    if (context !== undefined && !this.shared.runtime.options.principal)
      throw needsPrincipal('Conversations');
  }

  private checkOpen(): void {
    if (this.closing.signal.aborted)
      throw new ResumeError('CLOSED', 'close() was called, so no turn can begin.');
  }

  private withLive<T>(id: string, work: (live: LiveConversation) => Promise<T>): Promise<T> {
    checkId(id);
    this.checkOpen();
    const live = LiveConversation.of(this.shared, id);
    return live.keepAliveFor(work(live));
  }
}
