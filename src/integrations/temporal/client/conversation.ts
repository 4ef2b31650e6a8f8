import type Anthropic from '@anthropic-ai/sdk';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import { checkOptions, EXPECT } from '../../../core';
import type { Continuation } from '../../../run';
import { DROPPED_SOURCE, QUERY } from '../protocol';
import type { ConversationStatus, RunMark, Stretch } from '../protocol';
import { sendResume } from './resume';
import { hasContinued, poll } from './run-chain';
import type { RunChain } from './run-chain';
import { readStatus, waitForResult, waitForStatus } from './status';
import { readTranscript } from './transcript';

/** A conversation that runs on Temporal. `status`, `resume` and `messages` need a worker to be up. */
export interface Conversation {
  readonly workflowId: string;
  /** Where it stands now, with the calls that wait for a decision. */
  status(): Promise<ConversationStatus>;
  /** Its status, once that is no longer `running`. It goes on waiting while no worker is up, or the server is down. */
  wait(options?: { signal?: AbortSignal }): Promise<ConversationStatus>;
  /**
   * Hands in decisions, results or the next message, as `host.resume` takes them, and resolves once they are
   * stored. If they do not fit, the error has a `code`: `CALLS_PENDING`, `NO_SUCH_CALL`, `RUNNING` or `CLOSED`.
   * With the code `UNCONFIRMED` they may still arrive, so send them again with the error's `messageId`:
   * a `resume` whose `messageId` has arrived before does nothing.
   */
  resume(continuation?: Continuation & { messageId?: string }): Promise<void>;
  /**
   * The messages up to the last request or pause, with those that a summary replaced. Once the workflow
   * has closed, every call in them has its result, or says that its outcome is unknown or that it did not run.
   */
  messages(): Promise<Anthropic.MessageParam[]>;
  /** Its last status, once the workflow has closed. Rejects if that failed or was cancelled. */
  result(): Promise<ConversationStatus>;
  /** Cancels the workflow, which aborts the request or the `ctx.signal` of the calls under way. */
  cancel(): Promise<void>;
}

/** The conversation that a chain of runs holds. */
export function conversationOf(chain: RunChain): Conversation {
  return {
    workflowId: chain.workflowId,
    status: () => poll(() => readStatus(chain)),
    async wait(options = {}) {
      checkOptions(options, { signal: EXPECT.anything }, 'wait');
      return waitForStatus(chain, options.signal);
    },
    resume: (continuation = {}) => sendResume(chain, continuation),
    result: () => waitForResult(chain),
    messages: () => poll(() => readMessages(chain)),
    async cancel() {
      const { handle } = await chain.current();
      await handle.cancel();
      // Temporal ignores a cancellation that reaches a run after it has closed.
      if (await hasContinued(handle)) await conversationOf(chain).cancel();
    },
  };
}

/** Undefined if the transcript was replaced while it was read. */
async function readMessages(chain: RunChain): Promise<Anthropic.MessageParam[] | undefined> {
  const { handle, description } = await chain.current();
  const isClosed = description.closeTime !== undefined;
  const markOf = (run: WorkflowHandle): Promise<RunMark> => run.query(QUERY.mark, isClosed);
  const first = await markOf(handle);
  const run = first.runId ? chain.handleOf(first.runId) : handle;
  const {
    runId: _,
    leftBehind = [],
    ...mark
  } = first.runId && isClosed ? await markOf(run) : first;
  const lines = await readTranscript(run, mark, 1);
  if (!lines) return undefined;
  const earlier = await Promise.all(leftBehind.map((stretch) => readStretch(chain, stretch)));
  return [...earlier.flat(), ...lines].map(messageIn);
}

// The API would refuse a file without its bytes, and these messages may start another conversation.
function messageIn(line: string): Anthropic.MessageParam {
  const withNotes = (
    _: string,
    value: { type?: string; source?: { type?: string } } | null,
  ): unknown =>
    value?.source?.type === DROPPED_SOURCE
      ? { type: 'text', text: `[This ${value.type} is no longer stored.]` }
      : value;
  return JSON.parse(
    line,
    line.includes(DROPPED_SOURCE) ? withNotes : undefined,
  ) as Anthropic.MessageParam;
}

/** Empty if the namespace no longer retains its run. */
async function readStretch(chain: RunChain, { runId, ...mark }: Stretch): Promise<string[]> {
  try {
    return (await readTranscript(chain.handleOf(runId), mark, 1)) ?? [];
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return [];
    throw error;
  }
}
