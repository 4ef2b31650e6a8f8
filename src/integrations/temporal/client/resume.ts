import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import type { ApplicationFailure } from '@temporalio/common';
import { isResumeErrorCode, messageOf, readDecisions, ResumeError } from '../../../core';
import type { Continuation } from '../../../run';
import {
  checkSendable,
  CONTINUE_SIGNAL,
  RESUME_UPDATE,
  TRY_AGAIN,
  updateOf,
  wrapResults,
} from '../protocol';
import { hasContinued, poll } from './run-chain';
import type { RunChain } from './run-chain';

// The server has no code of its own for this.
const UPDATE_LIMIT = /limit on the total number of distinct updates/;
// With the pauses of `poll`, about half a minute.
const MAX_SIGNALS = 30;

/** Sends a continuation to a workflow. It fails with the error that `host.resume` would throw. */
export async function sendResume(chain: RunChain, continuation: Continuation): Promise<void> {
  const { results } = continuation;
  const wrapped =
    results === undefined ? continuation : { ...continuation, results: wrapResults(results) };
  checkSendable(wrapped);
  // JSON would empty a Map and drop an undefined decision, so the validator would never see these.
  readDecisions(continuation.decisions);
  let signals = 0;

  // Gives undefined only if the update was certainly not accepted, so sending it again is safe.
  async function send(run: WorkflowHandle): Promise<true | undefined> {
    try {
      await run.executeUpdate(RESUME_UPDATE, { args: [updateOf(wrapped)] });
      return true;
    } catch (error) {
      const { cause } = error as { cause?: ApplicationFailure };
      if (cause?.type === TRY_AGAIN) return undefined;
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
      if (error instanceof WorkflowNotFoundError && (await hasContinued(handle))) return undefined;
      throw error;
    });
  }).catch((error: unknown) => {
    throw explained(error);
  });
}

function explained(cause: unknown): unknown {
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
