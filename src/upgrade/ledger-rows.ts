import { isSameJson, neverBegan, unknownOutcome } from '../core';
import type { Call, ClaimRow, LedgerRow } from '../core';

/** The call that has come upon a row. */
interface Reader {
  call: Call;
  subject: string;
  /** Another user's call may have the same key. */
  isKeyShared: boolean;
}

/** A ledger's row with the fields that earlier releases did not write. */
export function upgradeClaim(row: LedgerRow, { call, subject, isKeyShared }: Reader): LedgerRow {
  const stored = row.status === 'lapsed' ? row.decision : row.result;
  const isSpent = row.status === 'finished' && neverBegan(row.result);
  // The first release's rows name no call. Using one could leak a result, and ignoring it could run the call twice.
  if (!stored.subject && isKeyShared && !isSpent) {
    const { result, outcome } = unknownOutcome(call.block);
    return { status: 'finished', result: { result, outcome, subject } };
  }
  if (row.status === 'finished') return { ...row, result: withDefaults(row.result, { subject }) };

  // The first release wrote the same row for a plain approval as for a call that needed none.
  const mayBeUnguarded = isSameJson(row.decision, { approved: true });
  const missing: Partial<ClaimRow> = { subject, idempotencyKey: call.key };
  if (mayBeUnguarded) missing.unguarded = true;
  return { ...row, decision: withDefaults(row.decision, missing) };
}

function withDefaults<T>(stored: T, defaults: Partial<T>): T {
  return { ...defaults, ...stored };
}
