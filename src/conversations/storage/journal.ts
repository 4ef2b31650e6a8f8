import { isSameJsonText } from '../../core';
import { pendingCalls } from '../../run';
import { leaseLost } from './held-lease';
import { documentOf, readRecords, recordOf } from './records';
import type { Document, ConversationData } from './records';
import { escaped } from './store';
import type { ConversationRecord, ConversationStore, Lease } from './store';

/** One turn's view of a conversation's log: what it has read, and what it adds. */
export class Journal {
  /** The conversation as the store is known to hold it. Undefined if it does not exist. */
  confirmed: ConversationData | undefined;
  /** Whether a write of this turn has got through. */
  hasWritten = false;
  // A write that failed may have got through all the same, so it is sent again before any later one.
  private unconfirmed: {
    record: ConversationRecord;
    saved: ConversationData;
    document: Document;
  }[] = [];
  /** {@link confirmed}, in the form in which the store holds it. */
  private document: Document | undefined;

  private constructor(
    private readonly store: ConversationStore,
    private readonly lease: Lease,
    private readonly id: string,
    private nextPosition: number,
    /** The names of the leases that were live when the turn began. */
    readonly leases: readonly string[],
  ) {}

  /** Reads a conversation under its turn's lease. */
  static async open(store: ConversationStore, lease: Lease, id: string): Promise<Journal> {
    const { records, leases } = await store.read(lease.conversationId);
    const journal = new Journal(store, lease, id, (records.at(-1)?.position ?? -1) + 1, leases);
    const stored = readRecords(records);
    journal.confirmed = stored;
    journal.document = stored?.document;
    return journal;
  }

  /** Stores what has changed. If that fails, {@link flush} can try again. */
  save(saved: ConversationData): Promise<void> {
    const before = this.unconfirmed.at(-1)?.saved ?? this.confirmed;
    const document = documentOf(saved);
    const pending = this.pendingOf(saved);
    const record: ConversationRecord = {
      position: this.nextPosition++,
      ...recordOf(this.unconfirmed.at(-1)?.document ?? this.document, document),
      ...(!isSameJsonText(pending, this.pendingOf(before)) && { pending }),
    };
    this.unconfirmed.push({ record, saved, document });
    return this.flush();
  }

  /** Writes the records that the store has not confirmed. */
  async flush(): Promise<void> {
    for (let next; (next = this.unconfirmed[0]); this.unconfirmed.shift()) {
      if (!(await this.store.append(this.lease, next.record))) {
        this.discard();
        throw leaseLost();
      }
      this.confirmed = next.saved;
      this.document = next.document;
      this.hasWritten = true;
    }
  }

  /** Gives up on the records that the store has not confirmed. */
  discard(): void {
    this.unconfirmed = [];
  }

  /** Deletes the conversation. */
  async delete(): Promise<void> {
    this.discard();
    if (!(await this.store.delete(this.lease))) throw leaseLost();
    this.confirmed = this.document = undefined;
  }

  private pendingOf(
    saved: ConversationData | undefined,
  ): NonNullable<ConversationRecord['pending']> {
    return (saved ? pendingCalls(saved.state) : []).map((call) => ({
      id: escaped(call.id),
      text: JSON.stringify({ conversationId: this.id, principal: saved?.state.principal, ...call }),
    }));
  }
}
