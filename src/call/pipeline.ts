import { copyJson, unknownOutcome } from '../core';
import type { AnsweredCall, Approval, CallHooks, CallReport, CallRequest, Review } from '../core';
import { checkReviewed } from './approval/reviewed-input';
import { seekApproval } from './approval/seek-approval';
import { beginAttempt } from './attempt';
import type { Attempt, CallSettings } from './attempt';
import { atMostOnce } from './ledger/at-most-once';
import type { Checked } from './steps/check-input';
import { invoke } from './steps/invoke';

/**
 * The path of every call, on every route. A failure at any step is an answer too. It rejects only
 * if the ledger, `onCleared` or a malformed decision stops the call before it runs.
 */
export async function runCall(
  settings: CallSettings,
  request: CallRequest,
  hooks: CallHooks,
): Promise<CallReport> {
  // 1. Find the tool.
  const attempt = beginAttempt(settings, request, hooks);
  const { call } = request;
  const mayHaveRun = call.stage === 'started';
  try {
    // 2. Repair and validate the input.
    let review: Review = call;
    let checked = await checkReviewed(attempt, review);

    // 3. Get approval.
    const mayNeedApproval = call.reviewedInput ?? attempt.tool?.options.needsApproval;
    if (checked.status === 'valid' && mayNeedApproval && !call.decision) {
      const approval = isLost(attempt, mayHaveRun)
        ? undefined
        : await seekApproval(attempt, checked);
      if (approval?.status === 'decided') {
        review = approval;
        const { approved, input: edited } = approval.decision;
        if (!approved || edited) checked = await checkReviewed(attempt, review);
      } else if (approval?.status === 'answered') checked = approval;
      else if (approval) return approval;
    }
    if (request.probe) return { status: 'held' };

    // 4. Let the caller store that the call starts. An abort must not use up its one claim.
    const { reviewedInput, decision } = review;
    if (hooks.onCleared && checked.status === 'valid' && !hooks.signal?.aborted) {
      await hooks.onCleared({ reviewedInput, decision });
    }
    if (hooks.signal?.aborted) return { status: 'held' };

    // 5. Claim it, if another process may have it too. 6. Run it, and serialise the result.
    const { ledger } = settings.options;
    if (!ledger || !(decision || request.resumed)) {
      return await execute(attempt, checked, decision, mayHaveRun);
    }
    const ours = decision ?? { approved: checked.status === 'valid' };
    return await atMostOnce(attempt, ledger, ours, async (earlier) => {
      if (!earlier) return execute(attempt, checked, decision, mayHaveRun);
      if (earlier.isSame) return execute(attempt, checked, decision, earlier.decision.approved);
      // Another process claimed the call and died. Its decision stands.
      const theirs = await checkReviewed(attempt, { reviewedInput, decision: earlier.decision });
      return execute(attempt, theirs, earlier.decision, earlier.decision.approved);
    });
  } finally {
    attempt.lifetime.close();
  }
}

async function execute(
  attempt: Attempt,
  checked: Checked,
  decision: Approval | undefined,
  mayHaveRun: boolean,
): Promise<AnsweredCall> {
  // If it may have run, retry it if it is idempotent, and otherwise report "unknown".
  if (isLost(attempt, mayHaveRun) || (mayHaveRun && checked.status !== 'valid')) {
    return unknownOutcome(attempt.block);
  }
  if (checked.status !== 'valid') return checked;
  attempt.lifetime.ctx.approval = decision && copyJson(decision);
  const answer = await invoke(attempt, checked);
  answer.repairs = checked.parsed.repairs;
  return answer;
}

function isLost({ tool }: Attempt, mayHaveRun: boolean): boolean {
  return mayHaveRun && tool?.options.idempotent !== true;
}
