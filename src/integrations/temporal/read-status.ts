import { ServiceError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import { messageOf, onAbort, unlessAborted } from '../../core';
import { noUsage } from '../../run';
import { poll } from './poll';
import { QUERY } from './protocol';
import type { ConversationStatus } from './types';

// gRPC's DEADLINE_EXCEEDED and FAILED_PRECONDITION: no worker answered, or none is polling.
const NO_WORKER_CODES: unknown[] = [4, 9];

/** Where a workflow's conversation stands, even if Temporal ended it from outside. */
export async function readStatus(workflow: WorkflowHandle): Promise<ConversationStatus> {
  const { name } = (await workflow.describe()).status;
  const query = workflow.query<ConversationStatus>(QUERY.status);
  if (name !== 'TERMINATED' && name !== 'TIMED_OUT') return query;

  // Such a workflow had no chance to note its end, and may never have run at all.
  const last = await query.catch((error: unknown) => {
    if (!isUnanswered(error)) throw error;
    return undefined;
  });
  if (last && last.status !== 'running' && last.status !== 'needs_approval') return last;
  const reason = await workflow.result().then(() => '', messageOf);
  const error = `Temporal ended the workflow: ${reason}`;
  return { status: 'failed', text: '', pending: [], usage: last?.usage ?? noUsage(), error };
}

/** The status, once it is not `running`. Like the conversation, this outlasts a gap between workers. */
export async function waitForStatus(
  workflow: WorkflowHandle,
  signal: AbortSignal | undefined,
): Promise<ConversationStatus> {
  const ask = async (): Promise<ConversationStatus | undefined> => {
    try {
      const now = await readStatus(workflow);
      return now.status === 'running' ? undefined : now;
    } catch (error) {
      if (isUnanswered(error)) return undefined;
      throw error;
    }
  };
  if (!signal) return poll(ask);
  signal.throwIfAborted();
  // A query that no worker answers stays open for half a minute, unless it is aborted too. The
  // client never removes its listeners, so each query gets a signal of its own.
  const askUntilAborted = (): ReturnType<typeof ask> => {
    const controller = new AbortController();
    const stopListening = onAbort(signal, () => controller.abort());
    return workflow.client.withAbortSignal(controller.signal, ask).finally(stopListening);
  };
  return unlessAborted(poll(askUntilAborted, signal), signal);
}

function isUnanswered(error: unknown): boolean {
  if (!(error instanceof ServiceError)) return false;
  return NO_WORKER_CODES.includes((error.cause as { code?: unknown } | undefined)?.code);
}
