import { clip, ERROR_PREFIX, failedCall, NOT_APPROVED } from '../../core';
import type { JsonObject, Review } from '../../core';
import { matchesReviewed } from '../../input';
import type { InputReview } from '../../input';
import type { Attempt, Checked } from '../attempt';
import { checkInput } from '../steps/check-input';
import { failure } from '../steps/failures';

const MAX_REASON_CHARS = 2000;

/** Checks the input that would run: as the approver edited it, else as they saw it, else as sent. */
export function checkReviewed(
  attempt: Attempt,
  { decision, reviewedInput }: Review,
): Promise<Checked> {
  if (decision?.approved === false) {
    const reason = decision.reason ? ` Reason: ${clip(decision.reason, MAX_REASON_CHARS)}` : '';
    return Promise.resolve(failedCall(attempt.block, 'rejected', NOT_APPROVED + reason));
  }
  if (decision?.input) return checkEdited(attempt, { reviewedInput, editedInput: decision.input });
  if (reviewedInput) return checkUnchanged(attempt, reviewedInput);
  return checkInput(attempt, attempt.tool?.options.needsApproval ? {} : undefined);
}

async function checkEdited(attempt: Attempt, review: InputReview): Promise<Checked> {
  const checked = await checkInput(attempt, review);
  if (checked.status === 'valid' || checked.outcome !== 'invalid') return checked;
  const problems = (checked.result.content as string).slice(ERROR_PREFIX.length);
  const message = `The approver edited the call, and it did not run. ${problems}`;
  return failedCall(attempt.block, 'invalid', message);
}

// A deploy may have added a field or a default since, and what runs must be what was reviewed.
async function checkUnchanged(attempt: Attempt, reviewedInput: JsonObject): Promise<Checked> {
  const checked = await checkInput(attempt, { reviewedInput });
  if (checked.status !== 'valid') return checked;
  const { omitsDefaults } = attempt.request.call;
  if (matchesReviewed(checked.parsed, reviewedInput, omitsDefaults)) return checked;
  return failure(
    attempt,
    'invalid',
    'The tool has changed since this call was put up for approval, so it did not run. Send it again.',
  );
}
