import { isSameJson } from '../../core';
import type { Approval, Call, CallRequest, Ledger } from '../../core';
import { checkReviewed } from '../approval/reviewed-input';
import type { Attempt, ClearedCall, Execute } from '../attempt';
import { isUnsafeToRetry, storeStart } from '../steps/execute';
import type { execute } from '../steps/execute';
import { withClaim } from './claim';
import type { EarlierAttempt, Verdict } from './claim';
import { ledgerIdOf } from './memory-ledger';

/** Wraps "run this call", so that it runs only under a claim in the ledger, and a repeat gets the first result. */
export function atMostOnce(ledger: Ledger, run: typeof execute): Execute {
  return (attempt, cleared) => {
    const { call, resumed } = attempt.request;
    const { decision } = cleared.review;
    if (!needsClaim(decision, resumed)) return run(attempt, cleared);
    // If the earlier attempt had to claim the call here too, only its claim can show that it ran.
    const ours = { ...cleared, isRetry: cleared.isRetry && !isClaimedIn(ledger, call) };
    return withClaim(attempt, ledger, verdictOf(cleared), async (earlier) =>
      run(attempt, earlier ? await takeOver(attempt, ours, earlier) : ours),
    );
  };
}

/** What to store with a call that starts: the ledger in which it will be claimed, if it will be. */
export function ledgerFields(
  ledger: Ledger | undefined,
  { call, resumed }: CallRequest,
): { ledgerId?: string } {
  return ledger && needsClaim(call.decision, resumed) ? { ledgerId: ledgerIdOf(ledger) } : {};
}

/** Whether a call was started by a process that had to claim it in this ledger first. */
export function isClaimedIn(ledger: Ledger | undefined, call: Call): boolean {
  return ledger !== undefined && call.stage === 'started' && call.ledgerId === ledgerIdOf(ledger);
}

// Only such a call can reach two processes: by a decision sent twice, or a state resumed twice.
function needsClaim(decision: Approval | undefined, isResumed: boolean | undefined): boolean {
  return decision !== undefined || isResumed === true;
}

function verdictOf({ review, checked }: ClearedCall): Verdict {
  if (review.decision) return review.decision;
  return checked.status === 'valid' ? { approved: true, unguarded: true } : { approved: false };
}

/** The call as it goes on after another process claimed it and died. That process's decision stands. */
async function takeOver(
  attempt: Attempt,
  ours: ClearedCall,
  { mayHaveRun, decision }: EarlierAttempt,
): Promise<ClearedCall> {
  const isRetry = ours.isRetry || mayHaveRun;
  const { unguarded: _, ...ourDecision } = verdictOf(ours);
  if (!decision || isSameJson(decision, ourDecision)) return { ...ours, isRetry };
  const review = { ...ours.review, decision };
  const theirs = { checked: await checkReviewed(attempt, review), review, isRetry };
  // This process was not going to run the call, so it has stored no start.
  if (ours.checked.status !== 'valid' && !(isRetry && isUnsafeToRetry(attempt))) {
    await storeStart(attempt, theirs);
  }
  return theirs;
}
