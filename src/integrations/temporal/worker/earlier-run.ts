import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { USED_ID, usedIdMessage } from '../protocol';
import type { Origin } from '../protocol';

/**
 * Throws if the current workflow would repeat an earlier one. `startConversation` has the server see
 * to that, but a parent that calls `executeChild` itself gets Temporal's default, which allows it.
 */
export async function refuseRepeat({ isChild, attempt }: Origin): Promise<void> {
  if (!isChild && attempt === 1) return;
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  const query = `WorkflowId = ${JSON.stringify(workflowId)}`;
  const earlier = [];
  for await (const run of client.workflow.list({ query })) {
    if (run.runId !== runId) earlier.push(run);
  }
  // The list may lag behind, but a retry is known to be a repeat without it.
  if (earlier.length === 0 && attempt === 1) return;
  const first = earlier.toSorted((a, b) => Number(a.startTime) - Number(b.startTime))[0];
  throw ApplicationFailure.nonRetryable(usedIdMessage(workflowId), USED_ID, first?.runId);
}
