import { pause } from '../call';
import { ResumeError } from '../core';
import type { AnsweredCall, LoopState, RunEvent, RunResult } from '../core';
import { isolated } from '../host';
import { BackgroundWork, withDefaults, withLateResult } from '../run';
import type { TurnOptions } from './options';
import { lacksOwner, ownerGuard } from './owners';
import type { OwnerGuard } from './owners';
import type { Settings } from './settings';
import type { HeldLease } from './storage/held-lease';
import { Journal } from './storage/journal';
import type { Saved } from './storage/records';
import { keepTrying } from './storage/retrying-store';
import { escaped } from './storage/store';
import { CallLeases } from './turn/call-leases';
import type { News } from './turn/next-state';
import { reportFailure } from './turn/report-failure';
import { takeTurn } from './turn/take-turn';
import type { Turn } from './turn/take-turn';
import { TurnLock } from './turn/turn-lock';

type Listener = (event: RunEvent) => void;

/** A conversation while this process has work for it: turns, background methods or a `wait` to end. */
export class LiveConversation {
  /** The latest progress of each call that has not ended, by id. */
  readonly progress = new Map<string, string>();
  private readonly work = new BackgroundWork(
    () => this.wake(),
    (key, answer) => this.current().takeLateResult(key, answer),
  );
  private readonly lock: TurnLock;
  private readonly callLeases: CallLeases;
  private readonly jobs = new Set<Promise<unknown>>();
  private readonly usualListener: Listener | undefined;
  private turnListener: Listener | undefined;
  /** The context of the owner's latest turn, reused by turns that a late result or a timeout starts. */
  private context: unknown;
  /** The latest turn's journal, which knows what is stored under this id now. */
  private journal: Journal | undefined;
  private isWaking = false;
  private waitTimer: AbortController | undefined;
  private timeoutsInARow = 0;
  /** Ends the last turn, if an outage has kept it from ending. */
  private endLastTurn: (() => Promise<void>) | undefined;

  /** `onIdle` is called when nothing is left to do. `current` gives this object, or its successor after that. */
  constructor(
    private readonly settings: Settings,
    private readonly id: string,
    private readonly onIdle: () => void,
    private readonly current: () => LiveConversation,
  ) {
    const { onEvent } = settings.options;
    this.usualListener =
      onEvent && isolated(settings.runtime.options, (event) => onEvent(id, event));
    this.lock = new TurnLock(settings, escaped(id), () => this.endLastTurn?.());
    this.callLeases = new CallLeases(settings, escaped(id), this.work);
  }

  /** Takes one turn. */
  turn(news: News, options: TurnOptions): Promise<RunResult> {
    this.timeoutsInARow = 0;
    return this.underLease(options, this.guardFor(options.context), (turn) =>
      takeTurn(this.settings, turn, news),
    );
  }

  /** Deletes the conversation, which aborts its background methods. */
  delete(context: unknown): Promise<void> {
    return this.underLease({ context }, this.guardFor(context), ({ journal }) => journal.delete());
  }

  /** Stores the owner of a conversation that has none. */
  setOwner(principal: string): Promise<void> {
    return this.keepAliveFor(() =>
      this.amend((saved) =>
        lacksOwner(saved, this.id, principal) ? { ...saved.state, principal } : undefined,
      ),
    );
  }

  /** Takes the result of a method whose call was given up on. Claude gets it with the next request. */
  takeLateResult(key: string, answer: AnsweredCall): void {
    // The store must wait for a turn under way, which finds the result here.
    this.work.late.set(key, answer);
    // No owner is checked: the key opens with its state's id, so it fits no other conversation.
    const store = (): Promise<void> =>
      this.amend((saved) => saved && withLateResult(saved.state, key, answer)).catch(
        (error: unknown) => {
          reportFailure(this.settings.runtime.options, error, this.usualListener);
          throw error;
        },
      );
    void this.keepAliveFor(async () => {
      await keepTrying(store, false, this.settings.closing);
      this.work.late.delete(key);
    });
  }

  /** Stops waiting for time to pass, and resolves once all other work has ended. */
  async close(): Promise<void> {
    this.waitTimer?.abort();
    while (this.jobs.size > 0) await Promise.allSettled(this.jobs);
  }

  private guardFor(context: unknown): OwnerGuard {
    return ownerGuard(this.settings.runtime.options, this.id, context);
  }

  private underLease<T>(
    options: TurnOptions,
    guard: OwnerGuard | undefined,
    action: (turn: Turn) => Promise<T>,
  ): Promise<T> {
    return this.keepAliveFor(async () => {
      const { settings, id, work, callLeases } = this;
      const { context, signal, onEvent } = options;
      const { held, leave } = await this.lock.enter(options, guard);
      let journal: Journal | undefined;
      let isOwners = false;
      try {
        this.journal = journal = await Journal.open(settings.store, held.lease, id);
        if (journal.confirmed) guard?.(journal.confirmed.state);
        isOwners = true;
        this.context = context;
        this.turnListener = onEvent && isolated(settings.runtime.options, onEvent);
        return await action({
          id,
          context,
          journal,
          work,
          callLeases,
          signal: signal ? AbortSignal.any([signal, held.signal]) : held.signal,
          emit: (event) => this.emit(event, journal),
          hasListener: Boolean(this.turnListener ?? this.usualListener),
        });
      } finally {
        this.turnListener = undefined;
        if (work.isBusy) void this.keepAliveFor(() => work.whenIdle());
        const end = (): Promise<void> => this.endTurn(held, journal, isOwners);
        await end().catch(() => this.endTurnLater(held, end));
        leave();
      }
    });
  }

  private emit(event: RunEvent, from: Journal | undefined): void {
    // A method can outlive its conversation, whose id may be another user's by now.
    if (from?.confirmed?.state.id !== this.journal?.confirmed?.state.id) return;
    if (event.type === 'progress') this.progress.set(event.id, event.message);
    if (event.type === 'tool_result') this.progress.delete(event.id);
    (this.turnListener ?? this.usualListener)?.(event);
  }

  private async endTurn(
    held: HeldLease,
    journal: Journal | undefined,
    isOwners: boolean,
  ): Promise<void> {
    await journal?.flush().catch(unlessLeaseLost);
    if (journal) await this.callLeases.settle(journal.confirmed?.state);
    await held.release();
    // After another user's attempt, this process may have no context for the owner's turn.
    if (isOwners) this.wakeAt(journal?.confirmed?.state.waitUntil);
  }

  // The store is down. What the turn did is kept here, and so is its lease, until the store is back.
  private endTurnLater(held: HeldLease, endTurn: () => Promise<void>): void {
    // The next turn calls this too, or it could take over the lease and lose what is kept.
    let attempt: Promise<void> | undefined;
    const end = (): Promise<void> =>
      (attempt ??= endTurn().then(
        () => (this.endLastTurn = undefined),
        (error: unknown) => {
          attempt = undefined;
          throw error;
        },
      ));
    this.endLastTurn = end;
    void this.keepAliveFor(async () => {
      if (!(await keepTrying(end, true, this.settings.closing))) held.lose();
    });
  }

  /** Starts a turn for the results of background methods, unless the turn under way takes them. */
  private wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    const hasResult = (): boolean => this.work.hasResult;
    const deliver = async (): Promise<void> => {
      await this.goOn(hasResult);
      if (hasResult()) throw new Error('A result is not stored yet.');
    };
    void this.keepAliveFor(async () => {
      const isStored = await keepTrying(deliver, false, this.settings.closing);
      this.isWaking = false;
      if (!isStored) await this.callLeases.settle(undefined);
      else if (hasResult()) this.wake();
    });
  }

  /** Starts a turn when Claude's `wait` times out. */
  private wakeAt(waitUntil: number | undefined): void {
    const { options, closing } = this.settings;
    this.waitTimer?.abort();
    // Claude could otherwise wait again and again, and pay for a request each time.
    const mayWake = this.timeoutsInARow < withDefaults(options).maxTurns;
    if (waitUntil === undefined || closing.aborted || !mayWake) return;
    const { signal } = (this.waitTimer = new AbortController());
    void this.keepAliveFor(async () => {
      // `waitUntil` is on the loop's clock, which differs from Date.now() once the system time is changed.
      const now = performance.timeOrigin + performance.now();
      await pause(undefined, Math.ceil(waitUntil - now) + 1, signal);
      if (signal.aborted) return;
      this.timeoutsInARow += 1;
      await this.goOn(({ journal }) => journal.confirmed?.state.waitUntil === waitUntil);
    });
  }

  /** A turn that no caller awaits, if `isNeeded` still holds once it has the lease. It never rejects. */
  private async goOn(isNeeded: (turn: Turn) => boolean): Promise<void> {
    const { context } = this;
    // A host with no principal must still deliver its results after `setOwner` has named an owner.
    const guard = this.settings.runtime.options.principal && this.guardFor(context);
    try {
      await this.underLease({ context }, guard, async (turn) => {
        if (turn.journal.confirmed && isNeeded(turn)) await takeTurn(this.settings, turn, {});
      });
    } catch (error) {
      reportFailure(this.settings.runtime.options, error, this.usualListener);
    }
  }

  /** Stores what `change` makes of the conversation's state. It is no turn, so the context stays as it is. */
  private async amend(change: (saved: Saved | undefined) => LoopState | undefined): Promise<void> {
    const { held, leave } = await this.lock.enter({});
    try {
      const journal = await Journal.open(this.settings.store, held.lease, this.id);
      const saved = journal.confirmed;
      const state = change(saved);
      if (saved && state && state !== saved.state) await journal.save({ ...saved, state });
    } finally {
      await held.release().finally(leave);
    }
  }

  private keepAliveFor<T>(action: () => Promise<T>): Promise<T> {
    const job = action().finally(() => {
      this.jobs.delete(job);
      if (this.jobs.size === 0) this.onIdle();
    });
    this.jobs.add(job);
    return job;
  }
}

function unlessLeaseLost(error: unknown): void {
  if (!(error instanceof ResumeError && error.code === 'LEASE_LOST')) throw error;
}
