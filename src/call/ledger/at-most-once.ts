import { abortedBeforeStart, backoffMs, canonicalJson, warn, neverBegan } from '../../core';
import { toolResult, unknownOutcome } from '../../core';
import type { AnsweredCall, Approval, CallReport, DeferredCall } from '../../core';
import type { Ledger, LedgerClaim, LedgerResult } from '../../core';
import type { Attempt } from '../attempt';
import { hasBareKey, subjectOf } from '../subject';
import { pause, withinGrace } from '../timers';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 500;
const HELD_ELSEWHERE = { status: 'held', claimedElsewhere: true } as const;

/** The claim of a process whose lease lapsed before it stored a result. */
export interface EarlierClaim {
  /** Whether that process was free to run the call. */
  wasCleared: boolean;
  /** Its decision, if it had one and this process has another. */
  decision?: Approval;
}

/** What a row holds beside its decision or its result. */
interface Extras {
  /** See {@link subjectOf}. */
  subject?: string;
  /** The result is the note of a deferred call. */
  deferred?: true;
  /** The call needed no approval, so nobody gave one. */
  unguarded?: true;
  /** The method was given an idempotency key that ends in a digest of the call. */
  bound?: true;
}

/** What a call that needs no approval is claimed with. */
export const UNGUARDED: Approval & Extras = { approved: true, unguarded: true };

/** Claims a call, and executes it only if the ledger holds no result for it. */
export async function atMostOnce(
  attempt: Attempt,
  ledger: Ledger,
  decision: Approval & Extras,
  execute: (earlier: EarlierClaim | undefined) => Promise<AnsweredCall | DeferredCall>,
): Promise<CallReport> {
  const { block, request, settings, hooks } = attempt;
  const { call } = request;
  const subject = subjectOf(call, settings.options, hooks.context);
  const claimed: Approval & Extras = { ...decision, subject };
  if (!call.hasPlainKey) claimed.bound = true;
  let { key } = call;
  // The keys of attempts that needed no approval, and may have run.
  const undecided: string[] = [];
  for (;;) {
    const claim = await claimWhenFree(attempt, ledger, key, claimed);
    if (claim.status === 'held') return undecided.length > 0 ? HELD_ELSEWHERE : claim;
    const owner = claim.status === 'claimed' ? subject : subjectIn(claim);
    const isRetry = claim.status === 'lapsed' && (owner ?? subject) === subject;
    // A service knows a retry only by the key that the first attempt gave it.
    if (isRetry && !(claim.decision as Extras).bound) attempt.lifetime.idempotencyKey = call.key;

    if (owner && owner !== subject) {
      // Whatever becomes of the other call's row, this one must always go on to the same key.
      key += `:${subject}`;
    } else if (claim.status === 'finished' && neverBegan(claim.result)) {
      // A ledger cannot give a claim back, so the call goes on under the next key.
      key += '+';
    } else if (!owner && hasBareKey(call) && settings.options.principal) {
      // An old row names no owner. Using it could leak a result, and ignoring it could run the call twice.
      return unknownOutcome(block);
    } else if (claim.status === 'finished') {
      attempt.isReplay = true;
      return replay(attempt, claim.result);
    } else if (claim.status === 'lapsed' && isUnguarded(claim.decision) && !decision.unguarded) {
      // A row keeps its first claim, so the call's first decision needs a row of its own.
      undecided.push(key);
      key += '+';
    } else {
      const earlier = claim.status === 'lapsed' ? compare(claim.decision, decision) : undefined;
      const report = await execute(
        undecided.length > 0 ? { ...earlier, wasCleared: true } : earlier,
      );
      // A ledger's first result stays, and would be handed to every later attempt.
      if (report.status === 'answered' && hooks.willRunAgain?.(report.outcome)) return report;
      const isUnstarted = report.status === 'answered' && neverBegan(report);
      // The earlier attempt may have run, so its row must not say that the call never began.
      if (isUnstarted && (earlier || undecided.length > 0)) return HELD_ELSEWHERE;
      const row = { ...rowOf(attempt, report), subject };
      for (const each of [...undecided, key]) await finish(attempt, ledger, each, row);
      return isUnstarted ? { status: 'held' } : report;
    }
  }
}

function subjectIn(claim: { decision: Approval } | { result: LedgerResult }): string | undefined {
  return (('decision' in claim ? claim.decision : claim.result) as Extras).subject;
}

// Release 0.1 wrote the same row for a plain approval as for a call that needed none.
function isUnguarded(claimed: Approval & Extras): boolean {
  return claimed.unguarded ?? canonicalJson(claimed) === canonicalJson({ approved: true });
}

function compare(
  { subject: _, unguarded: __, bound: ___, ...theirs }: Approval & Extras,
  { unguarded: ____, ...ours }: Approval & Extras,
): EarlierClaim {
  const overrules = canonicalJson(theirs) !== canonicalJson(ours);
  return { wasCleared: theirs.approved, decision: overrules ? theirs : undefined };
}

function rowOf({ block }: Attempt, report: AnsweredCall | DeferredCall): LedgerResult & Extras {
  if (report.status === 'answered') return { result: report.result, outcome: report.outcome };
  return { result: toolResult(block, report.note, false), outcome: 'ok', deferred: true };
}

function replay(
  { request }: Attempt,
  { result, outcome, deferred }: LedgerResult & Extras,
): AnsweredCall | DeferredCall {
  // The row's writer may have had other tools declared. If this call cannot stay open, the note answers it.
  if (deferred && request.canStayOpen) {
    return { status: 'deferred', note: result.content as string };
  }
  return { status: 'answered', result, outcome, repairs: [] };
}

async function finish(
  { settings, hooks }: Attempt,
  ledger: Ledger,
  key: string,
  row: LedgerResult & Extras,
): Promise<void> {
  try {
    await withinGrace(ledger.finish(key, row), hooks.signal);
  } catch (error) {
    // The result is in hand and must not be lost. Others will find a lapsed lease.
    warn(
      settings.options,
      'LEDGER_FAILED',
      `The ledger could not store the result of ${key}.`,
      error,
    );
  }
}

/** Waits while someone else holds the key. It gives `held` only if an abort ends that wait. */
async function claimWhenFree(
  attempt: Attempt,
  ledger: Ledger,
  key: string,
  decision: Approval & Extras,
): Promise<Exclude<LedgerClaim, { status: 'running' }> | (CallReport & { status: 'held' })> {
  const { signal } = attempt.hooks;
  const leaseMs = leaseFor(attempt.tool ? attempt.timeoutMs : 0);
  let held: CallReport & { status: 'held' } = { status: 'held' };
  for (let retries = 0; !signal?.aborted; retries++) {
    const claiming = Promise.resolve(ledger.claim(key, decision, leaseMs));
    try {
      const claim = await withinGrace(claiming, signal);
      if (claim.status !== 'running') return claim;
    } catch (error) {
      if (!signal?.aborted) throw error;
      // The claim may still get through. It must not then look like a crash.
      const { subject } = decision;
      const row = { ...rowOf(attempt, abortedBeforeStart(attempt.block)), subject };
      claiming.then(
        (late) => (late.status === 'claimed' ? finish(attempt, ledger, key, row) : undefined),
        () => undefined,
      );
      break;
    }
    held = HELD_ELSEWHERE;
    await pause(undefined, backoffMs(retries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), signal);
  }
  return held;
}

// The lease outlasts the call's timeout by enough to store its result.
function leaseFor(timeoutMs: number): number {
  return Math.ceil(timeoutMs + Math.min(Math.max(timeoutMs / 2, 1000), 30_000));
}
