import type { Call, LoopState } from '../../core';
import { allCalls } from '../../run';
import type { BackgroundWork } from '../../run';
import { HeldLease, leaseLost } from '../storage/held-lease';
import type { LeaseSettings } from '../storage/held-lease';
import { escaped } from '../storage/store';

/** Whether one of the live leases, given by name, shows that a process is running a background call. */
export function isLeased(call: Call, names: readonly string[]): boolean {
  return names.some((name) => name.endsWith(suffixOf(call)));
}

function suffixOf({ key }: Call): string {
  return ` call:${escaped(key)}`;
}

/** The leases of one conversation's background calls in this process. */
export class CallLeases {
  private readonly held = new Map<string, HeldLease>();

  constructor(
    private readonly settings: LeaseSettings,
    private readonly conversationId: string,
    private readonly work: BackgroundWork,
  ) {}

  /** Takes a call's lease, and gives the signal that aborts if it is lost. */
  async take(call: Call): Promise<AbortSignal> {
    // A name of its own, so that a lease that an earlier attempt left behind cannot keep this one out.
    const name = crypto.randomUUID() + suffixOf(call);
    const held =
      this.held.get(call.key) ?? (await HeldLease.take(this.settings, this.conversationId, name));
    if (!held) throw leaseLost();
    this.held.set(call.key, held);
    return held.signal;
  }

  /** Releases and forgets each call that `stored` no longer waits for. Without a state, all are aborted. */
  async settle(stored: LoopState | undefined): Promise<void> {
    const { tasks, progress } = this.work;
    const awaited = (stored ? allCalls(stored) : []).filter(
      ({ stage }) => stage === 'running' || stage === 'started',
    );
    const isAwaited = (key: string): boolean =>
      tasks.has(key) && awaited.some((call) => call.key === key);
    const unneeded = [...this.held].filter(([key]) => !isAwaited(key));
    for (const [key, { report }] of tasks) {
      if (report && !isAwaited(key)) tasks.delete(key);
    }
    for (const key of progress.keys()) if (!tasks.has(key)) progress.delete(key);
    for (const [key, held] of unneeded) {
      this.held.delete(key);
      if (!stored) held.lose();
    }
    await Promise.allSettled(unneeded.map(([, held]) => held.release()));
  }
}
