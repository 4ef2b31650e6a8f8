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
}
