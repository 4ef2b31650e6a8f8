import type { HostRuntime } from '../call';
import { describeError, hasHiddenMessage, ResumeError, RunError, warn } from '../core';
import type { AnsweredCall, RunEvent } from '../core';
import { isolated } from '../host';
import type { ClaudeClient } from '../host';
import { BackgroundWork } from '../run';
import type { ConversationsOptions } from './options';
import type { LeaseSettings } from './storage/held-lease';
import { escaped } from './storage/store';
import { CallLeases } from './turn/call-leases';
import type { StopSignal } from './turn/stop-signal';
import { TurnLock } from './turn/turn-lock';
import type { LiveReply, LocalFeed } from './watch/local-feed';

/** What all the conversations of one `Conversations` share. */
export interface Shared extends LeaseSettings {
  runtime: HostRuntime;
  client: ClaudeClient;
  options: ConversationsOptions;
  /** The conversations that this process has work for, by id. */
  live: Map<string, LiveConversation>;
  /** The watchers in this process, by conversation id. */
  feeds: Map<string, Set<LocalFeed>>;
}

/** What this process remembers of a conversation while it has work for it. */
export class LiveConversation {
  readonly lock: TurnLock;
  readonly callLeases: CallLeases;
  readonly work = new BackgroundWork();
  /** The results of calls that were given up on, by key, until they are stored. */
  readonly lateResults = new Map<string, AnsweredCall>();
  /** The large results that the store has yet to take, by their entries' keys. */
  readonly unstoredResults = new Map<string, string>();
  /** The latest progress of each call that has not ended, by id. */
  readonly progress = new Map<string, string>();
  /** The listener that the constructor was given. */
  readonly listener: ((event: RunEvent) => void) | undefined;
  /** The listener of the turn under way, which takes the place of {@link listener}. */
  turnListener: ((event: RunEvent) => void) | undefined;
  /** The id of the state that was last seen under this conversation's id. A delete ends it. */
  stateId: string | undefined;
  /** The context of the owner's latest turn in this process, which automatic turns may use again. */
  context: unknown;
  /** Stored with this process's turns, so that it can tell whether another has taken one since. */
  readonly contextId = crypto.randomUUID().slice(0, 8);
  /** Stops the turn under way in this process. */
  stop: StopSignal | undefined;
  /** Something already waits for the background methods, to start a turn for their results. */
  isAwaitingResults = false;
  /** Cancels the timer of Claude's `wait`. */
  waitTimer: AbortController | undefined;
  /** The latest reply of the turn under way, for watchers. */
  reply: LiveReply | undefined;
  private readonly arrivals = new Set<Promise<void>>();
  private readonly jobs = new Set<Promise<unknown>>();

  private constructor(
    readonly shared: Shared,
    readonly id: string,
  ) {
    const { onEvent } = shared.options;
    this.listener = onEvent && isolated(shared.runtime.options, (event) => onEvent(id, event));
    this.lock = new TurnLock(shared, escaped(id), (job) => void this.keepAliveFor(job));
    this.callLeases = new CallLeases(shared, escaped(id), this.work);
  }

  /** The one object for this id. The caller must give it a job at once, with {@link keepAliveFor}. */
  static of(shared: Shared, id: string): LiveConversation {
    const live = shared.live.get(id) ?? new LiveConversation(shared, id);
    shared.live.set(id, live);
    return live;
  }

  /** Whether anything in this process hears of the events of the turn under way. */
  get hasListener(): boolean {
    return Boolean(this.turnListener ?? this.listener) || this.shared.feeds.has(this.id);
  }

  /** Notes that a turn was asked for. It calls the function that this gives once it has begun, or must wait. */
  expectTurn(): () => void {
    let arrive!: () => void;
    const arrival = new Promise<void>((resolve) => (arrive = resolve));
    this.arrivals.add(arrival);
    return () => {
      this.arrivals.delete(arrival);
      arrive();
    };
  }

  /** Resolves once each turn that was asked for so far has begun, or waits behind another. */
  async whenTurnsHaveArrived(): Promise<void> {
    await Promise.all(this.arrivals);
  }

  /** Settles as `work` does. Until then this object stays in memory, and `close` waits. */
  keepAliveFor<T>(work: Promise<T>): Promise<T> {
    const job = work.finally(() => {
      this.jobs.delete(job);
      if (this.jobs.size === 0) this.shared.live.delete(this.id);
    });
    this.jobs.add(job);
    return job;
  }

  /** Stops waiting for time to pass, and resolves once all other work has ended. */
  async close(): Promise<void> {
    this.waitTimer?.abort();
    while (this.jobs.size > 0) await Promise.allSettled(this.jobs);
  }

  /** Passes on an event that comes from the state with the id `stateId`. */
  emit(event: RunEvent, stateId: string): void {
    // A method can outlive its conversation, whose id may be another user's by now.
    if (stateId !== this.stateId) return;
    if (event.type === 'progress') this.progress.set(event.id, event.message);
    if (event.type === 'tool_result') this.progress.delete(event.id);
    (this.turnListener ?? this.listener)?.(event);
    this.tellWatchers({ event, stateId });
  }

  /** Wakes this process's watchers for an event, or else for a new record. */
  tellWatchers(heard?: { event: RunEvent; stateId: string }): void {
    for (const feed of this.shared.feeds.get(this.id) ?? []) feed.hear(heard);
  }

  /** Tells the app that work which no caller awaits has failed: by an event, or else by a warning. */
  reportFailure(error: unknown): void {
    const host = this.shared.runtime.options;
    if (this.listener) this.listener({ type: 'error', error: fitForEvent(error) });
    else warn(host, 'TURN_FAILED', 'A turn that a late result began has failed.', error);
  }
}

// Apps pass events on to a page. A library's error, such as one from `params`, holds its request or its
// query in fields that JSON would write. JSON leaves `cause` out.
function fitForEvent(error: unknown): unknown {
  const isOwn = error instanceof RunError || error instanceof ResumeError;
  if (isOwn || !hasHiddenMessage(error)) return error;
  return new Error(describeError(error), { cause: error });
}
