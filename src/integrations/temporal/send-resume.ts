import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import type { ApplicationFailure } from '@temporalio/common';
import { readDecision } from '../../core/approval';
import { messageOf } from '../../core/text';
import type { Continuation } from '../../loop/resume';
import { checkSendable } from './check-sendable';
import { RESUME_UPDATE } from './protocol';
import { isRefusalCode, refused } from './refusals';
import { updateOf } from './resume-update';

/** Sends a continuation to a workflow. A refusal is the error that `host.resume` would throw. */
export async function sendResume(
  workflow: WorkflowHandle,
  continuation: Continuation,
): Promise<void> {
  checkDecisions(continuation);
  checkSendable(continuation);
  try {
    await workflow.executeUpdate(RESUME_UPDATE, { args: [updateOf(continuation)] });
  } catch (cause) {
    if (cause instanceof WorkflowNotFoundError)
      throw refused('CLOSED', 'The conversation has closed, and takes nothing more.', { cause });
    if (!(cause instanceof WorkflowUpdateFailedError)) throw cause;
    // Temporal's own message is only "Workflow Update failed".
    const message = messageOf(cause.cause);
    const type = (cause.cause as ApplicationFailure | undefined)?.type;
    if (isRefusalCode(type)) throw refused(type, message, { cause });
    throw new (type === 'TypeError' ? TypeError : Error)(message, { cause });
  }
}

// JSON would empty a Map and drop an undefined decision, so the validator would never see these.
function checkDecisions({ decisions = {} }: Continuation): void {
  if (Object.prototype.toString.call(decisions) !== '[object Object]')
    throw new TypeError('decisions must be a plain object that maps call ids to decisions.');
  for (const decision of Object.values(decisions)) readDecision(decision);
}
