import { unknownOutcome } from '../core';
import type { CallHooks, CallReport, CallRequest } from '../core';
import type { RegisteredTool } from '../tools';
import { checkReviewed } from './approval/reviewed-input';
import { needsApproval, seekApproval } from './approval/seek-approval';
import { beginAttempt } from './attempt';
import type { Attempt, CallSettings, ClearedCall } from './attempt';
import { reportCall } from './audit/report';
import { wrongCaller } from './steps/admission';
import { isUnsafeToRetry, storeStart } from './steps/execute';

/**
 * The path of every call, on every route. A failure at any step is an answer too. It rejects only
 * before the method begins: if something could not be stored, or a decision is malformed.
 */
export async function runCall(
  settings: CallSettings,
  request: CallRequest,
  hooks: CallHooks,
  own?: RegisteredTool,
): Promise<CallReport> {
  const { call } = request;
  const begun = settings.isAudited ? performance.now() : 0;
  // 1. Find the tool.
  const attempt = beginAttempt(settings, request, hooks, own);
  let report: CallReport;
  try {
    // 2. Check the caller, and repair and validate the input.
    const checked = wrongCaller(attempt) ?? (await checkReviewed(attempt, call));
    // 3. Get approval.
    const asSent = { checked, review: call, isRetry: call.stage === 'started' };
    const mayNeedApproval = call.reviewedInput ?? attempt.tool?.options.needsApproval;
    const cleared = mayNeedApproval ? await getApproval(attempt, asSent) : asSent;
    if ('status' in cleared) return cleared;
    if (request.probe) return { status: 'held' };
    // 4. Let the caller store that the call starts.
    if (hooks.onCleared) await storeStart(attempt, cleared);
    if (hooks.signal?.aborted) return { status: 'held' };
    // 5. Run the method, and serialise its result. See steps/execute.ts.
    report = await settings.execute(attempt, cleared);
  } finally {
    attempt.lifetime.close();
  }

  if (report.status === 'deferred')
    return { ...report, answerSchema: attempt.tool?.answer?.schema };

  // 6. Report it, unless another attempt did or will.
  if (settings.isAudited && report.status === 'answered' && !attempt.wasReported) {
    const { decision, lifetime } = attempt;
    const ending = { answer: report, decision, durationMs: performance.now() - begun };
    if (!hooks.willRunAgain?.(report.outcome)) {
      await reportCall(settings, request, hooks, { ...ending, ctx: lifetime.ctx });
    }
  }
  return report;
}

/** The call once it needs no further decision, or the report that it must wait for one. */
async function getApproval(
  attempt: Attempt,
  asSent: ClearedCall,
): Promise<ClearedCall | CallReport> {
  const { checked, review, isRetry } = asSent;
  if (checked.status !== 'valid' || review.decision) return asSent;
  if (isRetry && isUnsafeToRetry(attempt)) {
    // Nobody is asked about a call that may have run. It can go on only if it needs no approval.
    const requiresApproval = await needsApproval(attempt, checked).catch(() => true);
    return requiresApproval ? { ...asSent, checked: unknownOutcome(attempt.block) } : asSent;
  }
  const approval = await seekApproval(attempt, checked);
  if (!approval) return asSent;
  if (approval.status === 'answered') return { ...asSent, checked: approval };
  if (approval.status !== 'decided') return approval;
  const isAsAsked = approval.decision.approved && !approval.decision.input;
  return {
    checked: isAsAsked ? checked : await checkReviewed(attempt, approval),
    review: approval,
    isRetry,
  };
}
