import { copyJson, unknownOutcome, withEditNote, withNote } from '../core';
import type { AnsweredCall, CallHooks, CallReport, CallRequest } from '../core';
import type { DeferredCall, Review } from '../core';
import { capText } from '../output';
import { isEdited, noteOfEdit } from './approval/edited-input';
import { checkReviewed } from './approval/reviewed-input';
import { needsApproval, seekApproval } from './approval/seek-approval';
import { beginAttempt } from './attempt';
import type { Attempt, CallSettings } from './attempt';
import { reportCall } from './audit/report';
import { atMostOnce, UNGUARDED } from './ledger/at-most-once';
import { noteOverrun, overlap, wrongCaller } from './steps/admission';
import type { Checked } from './steps/check-input';
import { invoke } from './steps/invoke';
import { filteredMessage } from './steps/result-settings';

/**
 * The path of every call, on every route. A failure at any step is an answer too. It rejects only
 * if the ledger, `onCleared` or a malformed decision stops the call before it runs.
 */
export async function runCall(
  settings: CallSettings,
  request: CallRequest,
  hooks: CallHooks,
): Promise<CallReport> {
  const begun = settings.isAudited ? performance.now() : 0;
  // 1. Find the tool.
  const attempt = beginAttempt(settings, request, hooks);
  let report: CallReport;
  try {
    // 2. Check the caller, and repair and validate the input.
    const checked = wrongCaller(attempt) ?? (await checkReviewed(attempt, request.call));
    // 3. Get approval.
    const mayNeedApproval = request.call.reviewedInput ?? attempt.tool?.options.needsApproval;
    const cleared = mayNeedApproval
      ? await approved(attempt, checked)
      : { checked, review: request.call };
    if ('status' in cleared) return cleared;
    if (request.probe) return { status: 'held' };
    if (hooks.onCleared) await storeStart(hooks, cleared);
    // An abort must not use up the call's one claim.
    if (hooks.signal?.aborted) return { status: 'held' };
    // 4. Claim the call, run it, and serialise its result.
    report = await claimAndRun(attempt, cleared);
  } finally {
    attempt.lifetime.close();
  }

  // 5. Report it, unless another attempt did or will.
  if (settings.isAudited && report.status === 'answered' && !attempt.isReplay) {
    const { decision, lifetime } = attempt;
    const ending = { answer: report, decision, durationMs: performance.now() - begun };
    if (!hooks.willRunAgain?.(report.outcome)) {
      await reportCall(settings, request, hooks, { ...ending, ctx: lifetime.ctx });
    }
  }
  return report;
}

/** A call that needs no further decision: the input that would run, and how it was approved. */
interface Cleared {
  checked: Checked;
  review: Review;
}

async function approved(attempt: Attempt, checked: Checked): Promise<Cleared | CallReport> {
  const { call } = attempt.request;
  if (checked.status !== 'valid' || call.decision) return { checked, review: call };
  if (isLost(attempt, call.stage === 'started')) {
    // Nobody is asked about a call that may have run. It can go on only if it needs no approval.
    const requiresApproval = await needsApproval(attempt, checked).catch(() => true);
    return { checked: requiresApproval ? unknownOutcome(call.block) : checked, review: call };
  }
  const approval = await seekApproval(attempt, checked);
  if (!approval) return { checked, review: call };
  if (approval.status === 'answered') return { checked: approval, review: call };
  if (approval.status !== 'decided') return approval;
  const isAsAsked = approval.decision.approved && !approval.decision.input;
  return {
    checked: isAsAsked ? checked : await checkReviewed(attempt, approval),
    review: approval,
  };
}

// The caller stores that the call starts, so that a crash cannot hide it.
async function storeStart(hooks: CallHooks, { checked, review }: Cleared): Promise<void> {
  if (checked.status !== 'valid' || hooks.signal?.aborted) return;
  const { reviewedInput, isWhole, decision } = review;
  await hooks.onCleared?.({ reviewedInput, isWhole, decision });
}

function claimAndRun(attempt: Attempt, { checked, review }: Cleared): Promise<CallReport> {
  const { settings, request, hooks } = attempt;
  const { decision } = review;
  const { call } = request;
  const { ledger } = settings.options;
  const wasStarted = call.stage === 'started';
  if (!ledger || !(decision || request.resumed)) {
    return execute(attempt, checked, review, wasStarted);
  }
  // If the earlier attempt had to claim the call in this ledger, a fresh claim proves that it never ran.
  const mayHaveRun = wasStarted && call.ledgerId !== settings.ledgerId;
  const ours = decision ?? (checked.status === 'valid' ? UNGUARDED : { approved: false });
  return atMostOnce(attempt, ledger, ours, async (earlier) => {
    const wasAttempted = mayHaveRun || earlier?.wasCleared === true;
    if (!earlier?.decision) return execute(attempt, checked, review, wasAttempted);
    // Another process claimed the call and died. Its decision stands.
    const theirReview = { ...review, decision: earlier.decision };
    const theirs = await checkReviewed(attempt, theirReview);
    // This process was not going to run the call, so it has stored no start.
    if (checked.status !== 'valid' && !isLost(attempt, wasAttempted)) {
      await storeStart(hooks, { checked: theirs, review: theirReview });
    }
    return execute(attempt, theirs, theirReview, wasAttempted);
  });
}

async function execute(
  attempt: Attempt,
  checked: Checked,
  review: Review,
  mayHaveRun: boolean,
): Promise<AnsweredCall | DeferredCall> {
  const { block, lifetime, hooks, request } = attempt;
  const { decision } = review;
  attempt.decision = decision;
  const input = checked.status === 'valid' ? checked.parsed.json : decision?.input;
  const edit = input && isEdited(attempt, review) ? await noteOfEdit(attempt, input) : undefined;
  const obstacle = checked.status === 'valid' ? overlap(attempt) : checked;
  // If it may have run, retry it if it is idempotent, and otherwise report "unknown".
  if (isLost(attempt, mayHaveRun) || (mayHaveRun && obstacle)) {
    return withNote(unknownOutcome(block), edit);
  }
  if (checked.status !== 'valid' || obstacle) return obstacle as AnsweredCall;

  lifetime.ctx.approval = decision && copyJson(decision);
  if (!lifetime.isOver) hooks.onStart?.(edit);
  const answer = await invoke(attempt, checked);
  answer.repairs = checked.parsed.repairs;
  if (lifetime.abandoned && checked.tool.options.sequential) await noteOverrun(attempt, answer);
  if (lifetime.deferral === undefined || !request.canStayOpen || answer.outcome !== 'ok') {
    return withNote(answer, edit);
  }
  const text = await filteredMessage(attempt, String(lifetime.deferral));
  const note = capText(text, attempt.maxResultChars);
  return { status: 'deferred', note: edit ? (withEditNote(note, edit) as string) : note };
}

function isLost({ tool }: Attempt, mayHaveRun: boolean): boolean {
  return mayHaveRun && tool?.options.idempotent !== true;
}
