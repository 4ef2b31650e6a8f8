import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import type { ApplicationFailure } from '@temporalio/common';
import { isResumeErrorCode, messageOf, readDecisions, ResumeError } from '../../core';
import type { Continuation } from '../../run';
import { checkSendable } from './check-sendable';
import { RESUME_UPDATE } from './protocol';
import { updateOf } from './resume-update';

/** Sends a continuation to a workflow. A refusal is the error that `host.resume` would throw. */
export async function sendResume(
  workflow: WorkflowHandle,
  continuation: Continuation,
): Promise<void> {
  // JSON would empty a Map and drop an undefined decision, so the validator would never see these.
  readDecisions(continuation.decisions);
  checkSendable(continuation);
  try {
    await workflow.executeUpdate(RESUME_UPDATE, { args: [updateOf(continuation)] });
  } catch (cause) {
    if (cause instanceof WorkflowNotFoundError)
      throw new ResumeError('CLOSED', 'The conversation has closed, and takes nothing more.', {
        cause,
      });
    if (!(cause instanceof WorkflowUpdateFailedError)) throw cause;
    // Temporal's own message is only "Workflow Update failed".
    const message = messageOf(cause.cause);
    const type = (cause.cause as ApplicationFailure | undefined)?.type;
    if (isResumeErrorCode(type)) throw new ResumeError(type, message, { cause });
    throw new (type === 'TypeError' ? TypeError : Error)(message, { cause });
  }
}
