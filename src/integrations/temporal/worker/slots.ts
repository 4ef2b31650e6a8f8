import { setTimeout as sleep } from 'node:timers/promises';
import { CompleteAsyncError, Context } from '@temporalio/activity';
import { onAbort } from '../../../core';
import { finish } from './attempt';
import type { Attempt } from './attempt';
import { withHeartbeat } from './heartbeat';

// Of the 100 that a worker has by default.
const MAX_HELD = 8;
const SHORT_CALL_MS = 1000;
const CHECK_MS = 100;

/**
 * Keeps long calls from filling the activity slots of a worker, which requests need too. A few keep their
 * slots, and the others go on without one. A worker that shuts down waits only for its slots, and only
 * they hear of it, so one stays held for as long as any call goes on. Once its own call has ended, that
 * slot may not hear of a shutdown. The worker then waits for idempotent calls as for any other.
 */
export class Slots {
  private held = 0;
  private readonly without = new Set<Attempt>();

  /** Ends the current activity, with its call's outcome or before it. */
  async follow<T>(attempt: Attempt, outcome: Promise<T>, isBackground: boolean): Promise<T> {
    const ended = outcome.then(
      () => true,
      () => true,
    );
    const pause = sleep(isBackground ? 0 : SHORT_CALL_MS, false, { ref: false });
    if (await withHeartbeat(() => Promise.race([ended, pause]))) return finish(attempt, outcome);
    if (this.held < MAX_HELD) return this.hold(attempt, outcome, ended);
    this.without.add(attempt);
    void attempt.deliver(outcome).then(() => this.without.delete(attempt));
    throw new CompleteAsyncError();
  }

  private async hold<T>(
    attempt: Attempt,
    outcome: Promise<T>,
    ended: Promise<unknown>,
  ): Promise<T> {
    const context = Context.current();
    const isNeeded = (): boolean => this.held === 1 && this.without.size > 0;
    const stopListening = onAbort(context.cancellationSignal, () => {
      if (!context.cancellationDetails?.workerShutdown) return;
      for (const other of this.without) other.moveAway();
    });
    this.held += 1;
    try {
      await withHeartbeat(() => ended);
      if (isNeeded()) {
        await attempt.deliver(outcome);
        while (isNeeded()) await sleep(CHECK_MS);
        throw new CompleteAsyncError();
      }
    } finally {
      this.held -= 1;
      stopListening();
    }
    return finish(attempt, outcome);
  }
}
