import type Anthropic from '@anthropic-ai/sdk';
import type { WorkflowHandle } from '@temporalio/client';
import type { Continuation } from '../../run';
import { readLines } from './pages';
import { poll } from './poll';
import { QUERY } from './protocol';
import type { Mark } from './protocol';
import { readStatus, waitForStatus } from './read-status';
import { sendResume } from './send-resume';
import type { ConversationStatus } from './types';

/** A conversation that runs on Temporal. `status`, `resume` and `messages` need a worker to be up. */
export interface Conversation {
  readonly workflowId: string;
  /** Where it stands now, with the calls that wait for a decision. */
  status(): Promise<ConversationStatus>;
  /** Its status, once that is no longer `running`. It goes on waiting while no worker is up. */
  wait(options?: { signal?: AbortSignal }): Promise<ConversationStatus>;
  /**
   * Hands in decisions or the next message, as `host.resume` takes them, and resolves once they are
   * stored. A refusal has a `code`: `CALLS_PENDING`, `NO_SUCH_CALL`, `RUNNING` or `CLOSED`.
   */
  resume(continuation?: Continuation): Promise<void>;
  /** The messages up to the last request or pause, however long they are. */
  messages(): Promise<Anthropic.MessageParam[]>;
  /** Its last status, once the workflow has closed. Rejects if that failed or was cancelled. */
  result(): Promise<ConversationStatus>;
  /** Cancels the workflow, which aborts the request or the `ctx.signal` of the calls under way. */
  cancel(): Promise<void>;
}

/** The conversation that a workflow holds. */
export function conversationOf(workflow: WorkflowHandle): Conversation {
  return {
    workflowId: workflow.workflowId,
    status: () => readStatus(workflow),
    wait: ({ signal } = {}) => waitForStatus(workflow, signal),
    resume: (continuation = {}) => sendResume(workflow, continuation),
    result: () => workflow.result(),
    messages: () =>
      poll(async () => {
        const mark = await workflow.query<Mark>(QUERY.mark);
        const lines = await readLines((at) => workflow.query(QUERY.page, at), mark, 1);
        return lines?.map((line) => JSON.parse(line) as Anthropic.MessageParam);
      }),
    async cancel() {
      await workflow.cancel();
    },
  };
}
