import type { Approval, Ledger, LedgerResult } from '../../core';
import { copyJson } from '../../core';

interface Row {
  decision: Approval;
  leaseEnd: number;
  result?: LedgerResult;
}

/** A ledger for one process. It keeps each decided call until the process ends. */
export function memoryLedger(): Ledger {
  const rows = new Map<string, Row>();
  return {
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
}
