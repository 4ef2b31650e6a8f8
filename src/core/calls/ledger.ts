import type { Approval } from './approval';
import type { CallOutcome, ToolResult } from './result';

/** What a ledger stores for a finished call. It is plain JSON. */
export interface LedgerResult {
  result: ToolResult;
  outcome: CallOutcome;
}

/** The answer to a claim. */
export type LedgerClaim =
  /** The key was new, and the caller now holds its lease. */
  | { status: 'claimed' }
  /** Someone else holds a live lease. */
  | { status: 'running' }
  /** The holder never finished. The caller now holds a new lease, under the first decision. */
  | { status: 'lapsed'; decision: Approval }
  | { status: 'finished'; result: LedgerResult };

/** The shared record that lets a decided call run at most once. */
export interface Ledger {
  /** Claims `key` atomically: of any number of callers at once, one gets `claimed` or `lapsed`. */
  claim(key: string, decision: Approval, leaseMs: number): Promise<LedgerClaim>;
  /** Stores the result of a claimed key. The first result stays. */
  finish(key: string, result: LedgerResult): Promise<void>;
  /**
   * Deletes every row whose key begins with `stateId` and a colon, which are those of one run or
   * conversation. Without it, the rows of a deleted conversation stay, and the host warns of that.
   */
  forget?(stateId: string): Promise<void>;
}

/** The decision that toolhost claims a call with. A ledger stores it whole. */
export interface ClaimRow extends Approval {
  /** A digest that tells the call from another with the same key. */
  subject: string;
  idempotencyKey: string;
  /** The call needed no approval, so nobody gave one. */
  unguarded?: true;
}

/** The result that toolhost finishes a call with. A ledger stores it whole. */
export interface ResultRow extends LedgerResult {
  subject: string;
  /** The result is the note of a deferred call. */
  deferred?: true;
}

/** What an earlier attempt left in the ledger. */
export type LedgerRow =
  { status: 'lapsed'; decision: ClaimRow } | { status: 'finished'; result: ResultRow };
