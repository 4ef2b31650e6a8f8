import { ResumeError } from '../../core';
import type { ConversationStore, Lease } from './store';

/** What taking and keeping a lease needs. */
export interface LeaseSettings {
  store: ConversationStore;
  leaseMs: number;
  /** Aborts when `close` is called. */
  closing: AbortSignal;
}

/** The error of a process that has lost its lease. */
export function leaseLost(): ResumeError {
  return new ResumeError(
    'LEASE_LOST',
    'This process lost its lease on the conversation, which another process took over or deleted.',
  );
}

/** Whether an error is that of {@link leaseLost}. */
export function isLeaseLost(error: unknown): boolean {
  return error instanceof ResumeError && error.code === 'LEASE_LOST';
}

/** A lease that this process holds, and renews until it lets go. */
export class HeldLease {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private isRenewing = false;

  private constructor(
    private readonly store: ConversationStore,
    readonly lease: Lease,
    private readonly ms: number,
  ) {
    // Two renewals in a row can fail before the lease runs out.
    this.timer = setInterval(() => void this.renew(), ms / 3).unref();
  }

  /** Takes a lease. Undefined if someone else holds it. */
  static async take(
    { store, leaseMs }: LeaseSettings,
    conversationId: string,
    name: string,
  ): Promise<HeldLease | undefined> {
    const lease = { conversationId, name, holder: crypto.randomUUID() };
    return (await store.acquire(lease, leaseMs)) ? new HeldLease(store, lease, leaseMs) : undefined;
  }

  /** Aborts once the lease is known to be lost. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Stops the work that depends on the lease. */
  lose(): void {
    clearInterval(this.timer);
    this.controller.abort(leaseLost());
  }

  /** Lets go. If the store cannot be told, the lease runs out by itself. */
  release(): Promise<void> {
    clearInterval(this.timer);
    return this.store.release(this.lease);
  }

  /** Extends the lease now, and so finds out whether it is lost. */
  async renew(): Promise<void> {
    if (this.isRenewing) return;
    this.isRenewing = true;
    // An outage does not end the lease: nobody else can take it meanwhile, and writes are fenced.
    const isHeld = await this.store.renew(this.lease, this.ms).catch(() => true);
    this.isRenewing = false;
    if (!isHeld) this.lose();
  }
}
