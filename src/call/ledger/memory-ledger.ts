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
 * A ledger for one process. It keeps each decided call until it is told to forget it.
 *
 * @example
 * ```ts
 * const host = new ToolHost([new Refunds()], { ledger: memoryLedger() });
 * ```
 */
export function memoryLedger(): Required<Ledger> {
  // Grouped by the start of their keys, so that a purge does not read every row for each conversation.
  const groups = new Map<string, Map<string, Row>>();
  const ledger: Required<Ledger> = {
    async claim(key, decision, leaseMs) {
      const rows = groups.get(groupOf(key)) ?? new Map<string, Row>();
      groups.set(groupOf(key), rows);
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
      const row = groups.get(groupOf(key))?.get(key);
      if (row) row.result ??= copyJson(result);
    },
    async forget(stateId) {
      const rows = groups.get(groupOf(stateId));
      for (const key of rows?.keys() ?? []) if (key.startsWith(`${stateId}:`)) rows?.delete(key);
      if (rows?.size === 0) groups.delete(groupOf(stateId));
    },
  };
  memoryIds.set(ledger, crypto.randomUUID());
  return ledger;
}

function groupOf(key: string): string {
  return key.split(':', 1)[0] as string;
}
