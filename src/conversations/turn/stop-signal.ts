import { loopNow } from '../../host';
import type { ConversationStore } from '../storage/store';
import { poll, STOP, stopReason, storedRequests } from './stop-requests';

const STALE_AFTER_MS = 1000;

/** Tells a turn under way that it has been stopped, in this process or in another. */
export class StopSignal {
  /** Resolves when the turn is over: with true if it was stopped, and has stored that. */
  readonly ended: Promise<boolean>;
  /** The turn has stored that it was stopped. */
  isCarriedOut = false;
  private readonly controller = new AbortController();
  private readonly stopPolling = poll(() => this.check());
  private resolve!: (isCarriedOut: boolean) => void;
  private isOver = false;

  /** `owner` is the conversation's, and `checkedAt` when the store was last asked for a stop. */
  constructor(
    private readonly store: ConversationStore,
    private readonly conversationId: string,
    readonly owner: string | undefined,
    private checkedAt: number,
  ) {
    this.ended = new Promise((resolve) => (this.resolve = resolve));
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Stops the turn, unless it is too late for that. */
  abort(): void {
    if (!this.isOver) this.controller.abort(stopReason());
  }

  /** Asks the store now if the polls are overdue, so that a process that has stalled starts no call. */
  async catchUp(): Promise<void> {
    if (!this.signal.aborted && loopNow() - this.checkedAt > STALE_AFTER_MS) await this.check();
  }

  /** Stops listening. A later stop is for the next holder of the lease to carry out. */
  close(): void {
    this.isOver = true;
    this.stopPolling();
  }

  /** Says that the turn is over. */
  end(): void {
    this.close();
    this.resolve(this.isCarriedOut);
  }

  private async check(): Promise<void> {
    const askedAt = loopNow();
    const found = await storedRequests(this.store, this.conversationId, [STOP]);
    this.checkedAt = Math.max(this.checkedAt, askedAt);
    if (found.length > 0) this.abort();
  }
}
