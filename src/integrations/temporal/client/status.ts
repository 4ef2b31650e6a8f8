import { isGrpcServiceError, ServiceError } from '@temporalio/client';
import { messageOf, noUsage, onAbort, unlessAborted } from '../../../core';
import { QUERY } from '../protocol';
import type { ConversationStatus, StatusAnswer } from '../protocol';
import { poll } from './run-chain';
import type { RunChain } from './run-chain';

// gRPC's DEADLINE_EXCEEDED and FAILED_PRECONDITION: no worker answered, or none is polling.
const NO_WORKER_CODES: unknown[] = [4, 9];
// Its RESOURCE_EXHAUSTED and UNAVAILABLE: the server is overloaded, or down.
const NO_SERVER_CODES: unknown[] = [8, 14];

/** Where a conversation stands, even if Temporal ended it from outside. Undefined between two runs. */
export async function readStatus(chain: RunChain): Promise<ConversationStatus | undefined> {
  const { handle, description } = await chain.current();
  const { name } = description.status;
  const query = handle.query<StatusAnswer>(QUERY.status);
  if (name !== 'TERMINATED' && name !== 'TIMED_OUT') {
    const answer = await query;
    return answer.isMoving ? undefined : answer;
  }

  // Such a workflow had no chance to note its end, and may never have run at all.
  const last = await query.catch((error: unknown) => {
    if (!isUnanswered(error)) throw error;
    return undefined;
  });
  const wasAtWork =
    last?.running || last?.status === 'running' || last?.status === 'needs_approval';
  if (last && !wasAtWork) return last;
  const reason = await handle.result().then(() => '', messageOf);
  const error = `Temporal ended the workflow: ${reason}`;
  return { status: 'failed', text: '', pending: [], usage: last?.usage ?? noUsage(), error };
}

/** The status, once it is not `running`. It keeps waiting while no worker is up, or the server is down. */
export async function waitForStatus(
  chain: RunChain,
  signal: AbortSignal | undefined,
): Promise<ConversationStatus> {
  const ask = async (): Promise<ConversationStatus | undefined> => {
    try {
      const now = await readStatus(chain);
      return now?.status === 'running' ? undefined : now;
    } catch (error) {
      if (isUnanswered(error) || isOutage(error)) return undefined;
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
    return chain.temporal.withAbortSignal(controller.signal, ask).finally(stopListening);
  };
  return unlessAborted(poll(askUntilAborted, signal), signal);
}

/** The last status, once the workflow has closed. It keeps waiting while the server is down. */
export function waitForResult(chain: RunChain): Promise<ConversationStatus> {
  return poll(async (): Promise<ConversationStatus | undefined> => {
    try {
      return await (await chain.current()).handle.result();
    } catch (error) {
      if (isOutage(error)) return undefined;
      throw error;
    }
  });
}

function isUnanswered(error: unknown): boolean {
  return NO_WORKER_CODES.includes(grpcCodeOf(error));
}

function isOutage(error: unknown): boolean {
  return NO_SERVER_CODES.includes(grpcCodeOf(error));
}

function grpcCodeOf(error: unknown): unknown {
  const cause = error instanceof ServiceError ? error.cause : error;
  return isGrpcServiceError(cause) ? cause.code : undefined;
}
