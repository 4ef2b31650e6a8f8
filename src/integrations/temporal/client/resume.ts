import { randomUUID } from 'node:crypto';
import {
  ServiceError,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
  WorkflowUpdateRPCTimeoutOrCancelledError,
} from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import type { ApplicationFailure } from '@temporalio/common';
import {
  checkOptions,
  isResumeErrorCode,
  messageOf,
  readDecisions,
  ResumeError,
} from '../../../core';
import { MAX_ID_CHARS } from '../../../internal';
import type { Continuation } from '../../../run';
import {
  checkSendable,
  CONTINUE_SIGNAL,
  QUERY,
  REPEATED,
  RESUME_UPDATE,
  TRY_AGAIN,
  updateOf,
} from '../protocol';
import { storableResults, wrapResults } from './results';
import { hasContinued, poll } from './run-chain';
import type { RunChain } from './run-chain';

// The server has no code of its own for this.
const UPDATE_LIMIT = /limit on the total number of distinct updates/;
// With the pauses of `poll`, about half a minute.
const MAX_SIGNALS = 30;
const MESSAGE_ID = {
  holds: (value: unknown) =>
    typeof value === 'string' && value !== '' && value.length <= MAX_ID_CHARS,
  as: `text of 1 to ${MAX_ID_CHARS} characters`,
};

/** Sends a continuation to a workflow. It fails with the error that `host.resume` would throw. */
export async function sendResume(
  chain: RunChain,
  { messageId: givenId, ...continuation }: Continuation & { messageId?: string },
): Promise<void> {
  checkOptions({ messageId: givenId }, { messageId: MESSAGE_ID }, 'resume');
  const messageId = givenId ?? randomUUID();
  const wrapped =
    continuation.results === undefined ? undefined : wrapResults(continuation.results);
  checkSendable({ ...continuation, results: wrapped } as Continuation);
  // JSON would empty a Map and drop an undefined decision, so the validator would never see these.
  readDecisions(continuation.decisions);
  let signals = 0;

  // Gives undefined only if the update was certainly not accepted, so sending it again is safe.
  async function send(run: WorkflowHandle): Promise<true | undefined> {
    const results = wrapped && (await storableResults(run, wrapped));
    if (wrapped && !results) return undefined;
    const update = updateOf({ ...continuation, results }, messageId);
    try {
      await run.executeUpdate(RESUME_UPDATE, { args: [update] });
      return true;
    } catch (error) {
      const { cause } = error as { cause?: ApplicationFailure };
      if (cause?.type === REPEATED) return true;
      if (cause?.type === TRY_AGAIN) return undefined;
      if (cause?.type === 'CLOSED' && (await repeatsResults(run, continuation))) return true;
      if (!UPDATE_LIMIT.test(messageOf(cause))) throw error;
      if (++signals > MAX_SIGNALS) {
        throw new Error(
          "The workflow has reached Temporal's limit on updates, and has not continued as new yet. Try again once its calls have ended.",
          { cause: error },
        );
      }
      await run.signal(CONTINUE_SIGNAL);
      return undefined;
    }
  }

  await poll(async () => {
    const { handle } = await chain.current();
    return send(handle).catch(async (error: unknown) => {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      if (await hasContinued(handle)) return undefined;
      // The first copy may be what took the conversation to its end.
      if (givenId && (await handle.query<boolean, [string]>(QUERY.hasMessage, givenId)))
        return true;
      if (await repeatsResults(handle, continuation)) return true;
      throw error;
    });
  }).catch((error: unknown) => {
    throw explained(error, messageId);
  });
}

/** Whether it brings only results that a closed run has had already, as a webhook that is sent again does. */
async function repeatsResults(run: WorkflowHandle, continuation: Continuation): Promise<boolean> {
  const { results = {}, ...rest } = continuation;
  const ids = Object.keys(results);
  if (ids.length === 0 || Object.values(rest).some((value) => value !== undefined)) return false;
  return run.query<boolean, [string[]]>(QUERY.hasResults, ids);
}

function explained(cause: unknown, messageId: string): unknown {
  // The server keeps an update that it has received, even if the client stops waiting for it.
  if (cause instanceof ServiceError || cause instanceof WorkflowUpdateRPCTimeoutOrCancelledError) {
    const reason = messageOf(cause.cause) || messageOf(cause);
    const message = `Temporal did not confirm this resume (${reason}), but it may still arrive. Send it again with messageId: ${JSON.stringify(messageId)}, and it will be taken only once.`;
    return Object.assign(new ResumeError('UNCONFIRMED', message, { cause }), { messageId });
  }
  if (cause instanceof WorkflowNotFoundError) {
    return new ResumeError('CLOSED', 'The conversation has closed, and takes nothing more.', {
      cause,
    });
  }
  if (!(cause instanceof WorkflowUpdateFailedError)) return cause;
  // Temporal's own message is only "Workflow Update failed".
  const message = messageOf(cause.cause);
  const type = (cause.cause as ApplicationFailure | undefined)?.type;
  if (isResumeErrorCode(type)) return new ResumeError(type, message, { cause });
  return new (type === 'TypeError' ? TypeError : Error)(message, { cause });
}
