/** One process's claim on a conversation: on its turn, or on one of its background calls. */
export interface Lease {
  conversationId: string;
  /** `turn`, or a name for one background call. Leases of different names do not exclude each other. */
  name: string;
  /** A random id that only the process with the lease knows. */
  holder: string;
}

/** A value that is kept beside a conversation's log. A later write to its key replaces it. */
export interface Entry {
  /** At most 1,300 bytes. */
  key: string;
  /** It may be 20 million characters long. */
  text: string;
}

/** What a list shows of a conversation. */
export interface Listing {
  /** The owner, of the conversation and of its pending calls. */
  principal?: string;
  title: string;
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
  /** Stored with the record, or not at all. */
  entries?: Entry[];
  /** Absent if it has not changed. Until there is one, there is no owner and the title is empty. */
  listing?: Listing;
}

/**
 * Where `Conversations` keeps conversations: a log of records for each, entries and leases. Every
 * method must be atomic, and safe to call again after a failure. No string that it is given holds a
 * NUL or a lone surrogate. Times are whole milliseconds since 1970, by the store's clock.
 * `storeContract`, from `toolhost/testing`, tests an implementation.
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
   * would be false, or if the conversation has no records and the position is not 0.
   */
  append(lease: Lease, record: ConversationRecord): Promise<boolean>;
  /**
   * A conversation's records in order, and the names of its leases that have not run out. There are
   * no records if it does not exist. They start at the last snapshot. With `upTo`, the log is read as
   * if it ended at that position. With `after`, they start after that position, snapshot or not.
   */
  read(
    conversationId: string,
    range?: { upTo: number } | { after: number; limit?: number },
  ): Promise<{ records: { position: number; text: string }[]; leases: string[] }>;
  /**
   * Stores entries, and a listing if there is one, under a lease of any name. False, and nothing is
   * written, if `renew` would be false. It writes nothing for a conversation without records, and
   * leaves the conversation's times as they are.
   */
  put(lease: Lease, entries: Entry[], listing?: Listing): Promise<boolean>;
  /** The entries that exist among `keys`, each once, in any order. */
  lookUp(conversationId: string, keys: string[]): Promise<Entry[]>;
  /**
   * Conversations with the times of their first and last records, the latest first, and those with
   * equal times in a fixed order of their ids. Without `principal` they are everyone's, and nobody's.
   * `olderThanMs` leaves out those with a record newer than that. `after` may have been deleted.
   */
  list(page: {
    limit: number;
    /** Only this conversation, if the other filters hold for it. */
    id?: string;
    principal?: string;
    olderThanMs?: number;
    after?: { id: string; updatedAt: number };
  }): Promise<(Listing & { id: string; createdAt: number; updatedAt: number })[]>;
  /**
   * The pending calls of all conversations, or of one owner's, oldest first, with the time when each
   * was first listed. `after` names a call that was pending, and may no longer be. If its
   * conversation was deleted, the list starts at the beginning.
   */
  pending(page: {
    limit: number;
    principal?: string;
    after?: { conversationId: string; id: string };
  }): Promise<{ text: string; requestedAt: number }[]>;
  /** Deletes all that is stored of a conversation, but for this lease. False if `renew` would be. */
  delete(lease: Lease): Promise<boolean>;
}

/** The name of the lease that a turn holds. */
export const TURN = 'turn';

/** Any text in a form that every store can hold. No two texts share one. */
export function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** The text that {@link escaped} was given. */
export function unescaped(text: string): string {
  return JSON.parse(`"${text}"`) as string;
}
