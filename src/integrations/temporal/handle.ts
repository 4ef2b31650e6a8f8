import { setTimeout as sleep } from 'node:timers/promises';
import type Anthropic from '@anthropic-ai/sdk';
import { WorkflowUpdateFailedError } from '@temporalio/client';
import type { WorkflowHandle } from '@temporalio/client';
import { messageOf } from '../../core/text';
import type { Continuation } from '../../loop/resume';
import { checkSendable } from './check-sendable';
import { readLines } from './pages';
import { QUERY, RESUME_UPDATE } from './protocol';
import type { Mark } from './protocol';
import { updateOf } from './resume-update';
import type { ConversationStatus } from './types';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

/** A conversation that runs on Temporal. All but `result` and `cancel` need a worker to be up. */
export interface Conversation {
  readonly workflowId: string;
  /** Where it stands now, with the calls that wait for a decision. */
  status(): Promise<ConversationStatus>;
  /** Its status, once that is no longer `running`. Rejects if the workflow was terminated. */
  wait(options?: { signal?: AbortSignal }): Promise<ConversationStatus>;
  /** Hands in decisions or the next message, as `host.resume` takes them. Resolves once they are stored. */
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
  const status = (): Promise<ConversationStatus> => workflow.query(QUERY.status);
  const result = (): Promise<ConversationStatus> => workflow.result();
  return {
    workflowId: workflow.workflowId,
    status,
    result,
    wait: ({ signal } = {}) =>
      poll(async () => {
        const wasOpen = await isOpen(workflow);
        const now = await status();
        // A workflow that was terminated had no chance to say so, and its result tells why.
        if (!wasOpen && ['running', 'needs_approval'].includes(now.status)) return result();
        return now.status === 'running' ? undefined : now;
      }, signal),
    async resume(continuation = {}) {
      checkSendable(continuation);
      try {
        await workflow.executeUpdate(RESUME_UPDATE, { args: [updateOf(continuation)] });
      } catch (error) {
        // Temporal's own message is only "Workflow Update failed".
        if (!(error instanceof WorkflowUpdateFailedError)) throw error;
        throw new Error(messageOf(error.cause), { cause: error });
      }
    },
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

/** Whether a workflow has yet to close. */
export async function isOpen(workflow: WorkflowHandle): Promise<boolean> {
  return (await workflow.describe()).closeTime === undefined;
}

/** Asks until there is an answer. Unlike an update that waits, it adds nothing to the history. */
export async function poll<T>(ask: () => Promise<T | undefined>, signal?: AbortSignal): Promise<T> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await sleep(pause, undefined, { signal });
  }
}
