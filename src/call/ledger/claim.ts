import { abortedBeforeStart, backoffMs, neverBegan, toolResult, warn } from '../../core';
import type { AnsweredCall, Approval, CallReport, ClaimRow, DeferredCall } from '../../core';
import type { Ledger, LedgerRow, ResultRow } from '../../core';
import { upgradeClaim } from '../../upgrade';
import type { Attempt } from '../attempt';
import { hasBareKey, subjectOf } from '../subject';
import { pause, withinGrace } from '../timers';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 500;
const HELD_ELSEWHERE = { status: 'held', claimedElsewhere: true } as const;

/** Whether an attempt may run its call, and on whose word. Its claim records this. */
export type Verdict = Omit<ClaimRow, 'subject' | 'idempotencyKey'>;

/** What is known of the attempts that claimed a call, and died before they stored a result. */
export interface EarlierAttempt {
  mayHaveRun: boolean;
  decision?: Approval;
}

/** Claims a call, and runs it only if the ledger holds no result for it. */
export async function withClaim(
  attempt: Attempt,
  ledger: Ledger,
  verdict: Verdict,
  run: (earlier: EarlierAttempt | undefined) => Promise<AnsweredCall | DeferredCall>,
): Promise<CallReport> {
  const { request, settings, hooks, lifetime } = attempt;
  const { call } = request;
  const subject = subjectOf(call, settings.options, hooks.context);
  const isKeyShared = hasBareKey(call) && settings.options.principal !== undefined;
  let { key } = call;
  let earlier: EarlierAttempt | undefined;
  // The keys of attempts that needed no approval, and may have run.
  const undecided: string[] = [];

  // Find the call's row. Each `continue` goes on to another key.
  for (;;) {
    const ours = { ...verdict, subject, idempotencyKey: lifetime.key() };
    const claim = await claimWhenFree(attempt, ledger, key, ours);
    if (claim.status === 'held') return earlier ? HELD_ELSEWHERE : claim;
    if (claim.status === 'claimed') break;

    const row = upgradeClaim(claim, { call, subject, isKeyShared });
    if ((row.status === 'lapsed' ? row.decision : row.result).subject !== subject) {
      // Whatever becomes of the other call's row, this one must always go on to the same key.
      key += `:${subject}`;
      continue;
    }
    if (row.status === 'finished') {
      if (!neverBegan(row.result)) return replay(attempt, row.result);
      // A ledger cannot give a claim back, so the call goes on under the next key.
      key += '+';
      continue;
    }

    const { subject: _, idempotencyKey, unguarded, ...decision } = row.decision;
    // A service knows a retry only by the key that the first attempt gave it.
    lifetime.idempotencyKey = idempotencyKey;
    if (!unguarded || verdict.unguarded) {
      earlier = { mayHaveRun: decision.approved || undecided.length > 0, decision };
      break;
    }
    // A row keeps its first claim, so the call's first decision needs a row of its own.
    earlier = { mayHaveRun: true };
    undecided.push(key);
    key += '+';
  }

  const report = await run(earlier);
  // A ledger's first result stays, and would be handed to every later attempt.
  if (report.status === 'answered' && hooks.willRunAgain?.(report.outcome)) return report;
  const isUnstarted = report.status === 'answered' && neverBegan(report);
  // The earlier attempt may have run, so its row must not say that the call never began.
  if (isUnstarted && earlier) return HELD_ELSEWHERE;
  const row = rowOf(attempt, report, subject);
  for (const each of [...undecided, key]) await finish(attempt, ledger, each, row);
  return isUnstarted ? { status: 'held' } : report;
}

function rowOf(
  { block }: Attempt,
  report: AnsweredCall | DeferredCall,
  subject: string,
): ResultRow {
  return report.status === 'answered'
    ? { result: report.result, outcome: report.outcome, subject }
    : { result: toolResult(block, report.note, false), outcome: 'ok', deferred: true, subject };
}

function replay(attempt: Attempt, { result, outcome, deferred }: ResultRow): CallReport {
  // A deferred call had not ended for the row's writer, so `onCall` has not heard of it.
  attempt.wasReported = !deferred;
  // The row's writer may have had other tools declared. If this call cannot stay open, the note answers it.
  if (deferred && attempt.request.canStayOpen) {
    return { status: 'deferred', note: result.content as string };
  }
  return { status: 'answered', result, outcome, repairs: [] };
}

async function finish(
  { settings, hooks }: Attempt,
  ledger: Ledger,
  key: string,
  row: ResultRow,
): Promise<void> {
  try {
    await withinGrace(ledger.finish(key, row), hooks.signal);
  } catch (error) {
    // The result is in hand and must not be lost. Others will find a lapsed lease.
    const message = `The ledger could not store the result of ${key}.`;
    warn(settings.options, 'LEDGER_FAILED', message, error);
  }
}

/** Waits while someone else holds the key. It gives `held` only if an abort ends that wait. */
async function claimWhenFree(
  attempt: Attempt,
  ledger: Ledger,
  key: string,
  decision: ClaimRow,
): Promise<LedgerRow | { status: 'claimed' } | (CallReport & { status: 'held' })> {
  const { signal } = attempt.hooks;
  const leaseMs = leaseFor(attempt.tool ? attempt.timeoutMs : 0);
  let held: CallReport & { status: 'held' } = { status: 'held' };
  for (let retries = 0; !signal?.aborted; retries++) {
    const claiming = Promise.resolve(ledger.claim(key, decision, leaseMs));
    try {
      const claim = await withinGrace(claiming, signal);
      if (claim.status !== 'running') return claim as LedgerRow | { status: 'claimed' };
    } catch (error) {
      if (!signal?.aborted) throw error;
      // The claim may still get through. It must not then look like a crash.
      const row = rowOf(attempt, abortedBeforeStart(attempt.block), decision.subject);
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
