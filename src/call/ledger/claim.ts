import type { Approval, Ledger, LedgerClaim } from '../../core';
import { unlessAborted } from '../../core';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 500;

/** A lease that outlasts the call's timeout by enough to store its result. */
export function leaseFor(timeoutMs: number): number {
  return Math.ceil(timeoutMs + Math.min(Math.max(timeoutMs / 2, 1000), 30_000));
}

/** Claims `key`, waiting while someone else holds it. It gives `running` only if `signal` aborts that wait. */
export async function claimWhenFree(
  ledger: Ledger,
  key: string,
  decision: Approval,
  leaseMs: number,
  signal: AbortSignal | undefined,
): Promise<LedgerClaim> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const claim = await ledger.claim(key, decision, leaseMs);
    if (claim.status !== 'running') return claim;
    await unlessAborted(new Promise((resolve) => setTimeout(resolve, pause)), signal).catch(
      () => undefined,
    );
    if (signal?.aborted) return claim;
  }
}
