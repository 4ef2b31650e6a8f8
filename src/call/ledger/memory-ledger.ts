import type { Approval, Ledger, LedgerResult } from '../../core';
import { copyJson } from '../../core';

interface Row {
  decision: Approval;
  leaseEnd: number;
  result?: LedgerResult;
}

const memoryIds = new WeakMap<Ledger, string>();

/**
 * Identifies this ledger, so that a resume can tell whether it holds the earlier claim. Every ledger
 * but {@link memoryLedger} is taken to be shared, and to outlive a process.
 */
export function ledgerIdOf(ledger: Ledger): string {
  return memoryIds.get(ledger) ?? 'shared';
}

/**
 * A ledger for one process. It keeps each decided call until the process ends.
 *
 * @example
 * ```ts
 * const host = new ToolHost([new Refunds()], { ledger: memoryLedger() });
 * ```
 */
export function memoryLedger(): Ledger {
  const rows = new Map<string, Row>();
  const ledger: Ledger = {
    async claim(key, decision, leaseMs) {
      const row = rows.get(key);
      const now = performance.now();
      if (!row) {
        rows.set(key, { decision: copyJson(decision), leaseEnd: now + leaseMs });
        return { status: 'claimed' };
      }
      if (row.result) return { status: 'finished', result: copyJson(row.result) };
      if (now < row.leaseEnd) return { status: 'running' };
      row.leaseEnd = now + leaseMs;
      return { status: 'lapsed', decision: copyJson(row.decision) };
    },
    async finish(key, result) {
      const row = rows.get(key);
      if (row) row.result ??= copyJson(result);
    },
  };
  memoryIds.set(ledger, crypto.randomUUID());
  return ledger;
}
