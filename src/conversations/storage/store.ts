/** One process's claim on a conversation: on its turn, or on one of its background calls. */
export interface Lease {
  conversationId: string;
  /** `turn`, or a name for one background call. Leases of different names do not exclude each other. */
  name: string;
  /** A random id that only the process with the lease knows. */
  holder: string;
}

/** One change to a conversation. A store keeps its text as it is, and need not understand it. */
export interface ConversationRecord {
  /** 0 for a conversation's first record, and one more for each after it. */
  position: number;
  text: string;
  /** It can be read without the records before it. */
  isSnapshot: boolean;
  /** Every call that waits for approval once this record is stored. Absent if that has not changed. */
  pending?: { id: string; text: string }[];
}

/**
 * Where `Conversations` keeps conversations: a log of records for each, and leases. Every method must
 * be atomic, and safe to call again after a failure. No string that it is given holds a NUL or a
 * lone surrogate. `storeContract`, from `toolhost/testing`, tests an implementation.
 */
export interface ConversationStore {
  /** Takes a lease for `ms` by the store's clock. False if another holder's has not run out. */
  acquire(lease: Lease, ms: number): Promise<boolean>;
  /** Extends a lease, even one that has run out. False once it was released, deleted or taken over. */
  renew(lease: Lease, ms: number): Promise<boolean>;
  /** Ends a lease, unless someone else holds it by now. */
  release(lease: Lease): Promise<void>;
  /**
   * Adds a record, unless one has that position already. False, and nothing is written, if `renew`
   * would be false.
   */
  append(lease: Lease, record: ConversationRecord): Promise<boolean>;
  /**
   * A conversation's records in order, all or from its last snapshot on, and the names of its leases
   * that have not run out. There are no records if it does not exist.
   */
  read(
    conversationId: string,
    from: 'start' | 'snapshot',
  ): Promise<{ records: { position: number; text: string }[]; leases: string[] }>;
  /**
   * The texts of the pending calls of all conversations, oldest first. `after` names a call that was
   * pending, and may no longer be. If its conversation was deleted, the list starts at the beginning.
   */
  pending(page: {
    limit: number;
    after?: { conversationId: string; id: string };
  }): Promise<string[]>;
  /** Deletes a conversation's records, pending calls and other leases. False if `renew` would be. */
  delete(lease: Lease): Promise<boolean>;
}

/** The name of the lease that a turn holds. */
export const TURN = 'turn';

/** Any text in a form that every store can hold. No two texts share one. */
export function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
