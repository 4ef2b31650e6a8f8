import { pause } from '../../call';
import { backoffMs, ResumeError, unlessAborted } from '../../core';
import type { TurnOptions } from '../options';
import type { OwnerGuard } from '../owners';
import { HeldLease } from '../storage/held-lease';
import type { LeaseSettings } from '../storage/held-lease';
import { readRecords } from '../log/records';
import { keepTrying } from '../storage/retrying-store';
import { TURN } from '../storage/store';

const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 250;

/** Lets one turn at a time into a conversation: by a queue in this process, and by a lease across them. */
export class TurnLock {
  /** For each turn in the queue, the function that lets it in. The first is the turn under way. */
  private readonly queue: (() => void)[] = [];
  /** The last steps of the previous turn, until they have succeeded. */
  private lastSteps: (() => Promise<void>) | undefined;
  private finishing: Promise<void> | undefined;

  /** `onRetrying` is given the work that an outage leaves for later. */
  constructor(
    private readonly settings: LeaseSettings,
    private readonly conversationId: string,
    private readonly onRetrying: (work: Promise<void>) => void,
  ) {}

  /**
   * Waits for the conversation's lease. The next turn waits until {@link release} is called.
   * `onHeldUp` is called if the lease cannot be had at once.
   */
  async acquire(
    { signal, whenBusy }: TurnOptions,
    checkOwner?: OwnerGuard,
    onHeldUp?: () => void,
  ): Promise<HeldLease> {
    const { settings, conversationId, queue } = this;
    // Another user must neither wait here nor learn that a turn is under way.
    const checkMayWait = async (): Promise<void> => {
      onHeldUp?.();
      const log = checkOwner && (await settings.store.read(conversationId));
      const stored = log && readRecords(log.records);
      if (stored) checkOwner(stored.state);
      if (whenBusy === 'reject')
        throw new ResumeError('BUSY', 'Another turn of this conversation is under way.');
    };

    let admit!: () => void;
    const admitted = new Promise<void>((resolve) => (admit = resolve));
    try {
      if (queue.push(admit) === 1) admit();
      else await checkMayWait();
      await unlessAborted(admitted, signal ?? undefined);
      // Otherwise this turn could take over the lease, and lose what the previous one has yet to store.
      await this.finishPreviousTurn();
      for (let retries = 0; ; retries++) {
        const held = await HeldLease.take(settings, conversationId, TURN);
        if (held) return held;
        if (retries === 0) await checkMayWait();
        await pause(undefined, backoffMs(retries, FIRST_POLL_MS, LONGEST_POLL_MS), signal);
        signal?.throwIfAborted();
      }
    } catch (error) {
      onHeldUp?.();
      this.leave(queue.indexOf(admit));
      throw error;
    }
  }

  /**
   * Runs a turn's last steps, which must release `held`, and lets the next turn in. It never rejects.
   * If the steps fail, the lease is kept, and they are tried again until the store is back.
   */
  async release(held: HeldLease, lastSteps: () => Promise<void>): Promise<void> {
    this.lastSteps = lastSteps;
    await this.finishPreviousTurn()?.catch(() => {
      const retrying = keepTrying(async () => this.finishPreviousTurn(), this.settings.closing);
      this.onRetrying(retrying.then((hasFinished) => (hasFinished ? undefined : held.lose())));
    });
    this.leave(0);
  }

  // The retries and the next turn share one attempt, since two at once would write the same records.
  private finishPreviousTurn(): Promise<void> | undefined {
    return (this.finishing ??= this.lastSteps?.()
      .then(() => (this.lastSteps = undefined))
      .finally(() => (this.finishing = undefined)));
  }

  private leave(position: number): void {
    this.queue.splice(position, 1);
    this.queue[0]?.();
  }
}
