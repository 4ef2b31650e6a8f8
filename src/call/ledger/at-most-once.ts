import { canonicalJson, messageOf, unlessAborted } from '../../core';
import type { AnsweredCall, Approval, CallReport, Ledger, LedgerClaim } from '../../core';
import type { Attempt } from '../attempt';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 500;

/** The claim of a process whose lease lapsed before it stored a result. */
export interface EarlierClaim {
  decision: Approval;
  /** Whether that is the decision that this process has. */
  isSame: boolean;
}

/** Claims a call, and executes it only if the ledger holds no result for it. */
export async function atMostOnce(
  attempt: Attempt,
  ledger: Ledger,
  decision: Approval,
  execute: (earlier: EarlierClaim | undefined) => Promise<AnsweredCall>,
): Promise<CallReport> {
  const { key } = attempt.request.call;
  const claim = await claimWhenFree(attempt, ledger, decision);
  if (claim.status === 'running') return { status: 'held', claimedElsewhere: true };
  if (claim.status === 'finished') return { status: 'answered', ...claim.result, repairs: [] };

  const first = claim.status === 'lapsed' ? claim.decision : undefined;
  const answer = await execute(
    first && { decision: first, isSame: canonicalJson(first) === canonicalJson(decision) },
  );
  // A ledger's first result stays, and would be handed to every later attempt.
  if (attempt.hooks.willRunAgain?.(answer.outcome)) return answer;
  try {
    await ledger.finish(key, { result: answer.result, outcome: answer.outcome });
  } catch (error) {
    // The result is in hand and must not be lost. Others will find a lapsed lease.
    process.emitWarning(`The ledger could not store the result of ${key}: ${messageOf(error)}`);
  }
  return answer;
}

// Waits while someone else holds the key. It gives `running` only if an abort ends that wait.
async function claimWhenFree(
  { request, hooks, tool, timeoutMs }: Attempt,
  ledger: Ledger,
  decision: Approval,
): Promise<LedgerClaim> {
  const signal = hooks.signal ?? undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const claim = await ledger.claim(request.call.key, decision, leaseFor(tool ? timeoutMs : 0));
    if (claim.status !== 'running') return claim;
    await unlessAborted(new Promise((resolve) => setTimeout(resolve, pause)), signal).catch(
      () => undefined,
    );
    if (signal?.aborted) return claim;
  }
}

// The lease outlasts the call's timeout by enough to store its result.
function leaseFor(timeoutMs: number): number {
  return Math.ceil(timeoutMs + Math.min(Math.max(timeoutMs / 2, 1000), 30_000));
}
