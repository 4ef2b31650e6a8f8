import { pause } from '../../call';
import { backoffMs, ResumeError, unlessAborted } from '../../core';
import type { TurnOptions } from '../options';
import type { OwnerGuard } from '../owners';
import type { Settings } from '../settings';
import { HeldLease } from '../storage/held-lease';
import { readRecords } from '../storage/records';
import { TURN } from '../storage/store';

const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 250;

/** Lets one turn at a time into a conversation: by a queue in this process, and by a lease across them. */
export class TurnLock {
  private last: Promise<unknown> = Promise.resolve();
  private size = 0;

  /** `beforeLease` is awaited when a turn is first in the queue. */
  constructor(
    private readonly settings: Settings,
    private readonly conversationId: string,
    private readonly beforeLease: () => Promise<void> | undefined,
  ) {}

  /** Waits for the conversation's lease. Call `leave` once it is released, to let the next turn in. */
  async enter(
    { signal, whenBusy }: TurnOptions,
    guard?: OwnerGuard,
  ): Promise<{ held: HeldLease; leave: () => void }> {
    const { store, leaseMs } = this.settings;
    const { conversationId, last: ahead } = this;
    let admitNext!: () => void;
    this.last = Promise.all([ahead, new Promise<void>((resolve) => (admitNext = resolve))]).then(
      () => undefined,
    );
    const isQueued = this.size++ > 0;
    const leave = (): void => {
      this.size -= 1;
      admitNext();
    };
    // Another user must neither wait here nor learn that a turn is under way.
    const mayWait = async (): Promise<void> => {
      const saved = guard && readRecords((await store.read(conversationId, 'snapshot')).records);
      if (saved) guard(saved.state);
      if (whenBusy === 'reject')
        throw new ResumeError('BUSY', 'Another turn of this conversation is under way.');
    };

    try {
      if (isQueued) await mayWait();
      await unlessAborted(ahead, signal ?? undefined);
      await this.beforeLease();
      const lease = { conversationId, name: TURN, holder: crypto.randomUUID() };
      for (let retries = 0; ; retries++) {
        const held = await HeldLease.take(store, lease, leaseMs);
        if (held) return { held, leave };
        if (retries === 0) await mayWait();
        await pause(undefined, backoffMs(retries, FIRST_POLL_MS, LONGEST_POLL_MS), signal);
        signal?.throwIfAborted();
      }
    } catch (error) {
      leave();
      throw error;
    }
  }
}
