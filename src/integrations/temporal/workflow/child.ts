import { ApplicationFailure, startChild } from '@temporalio/workflow';
import type { ChildWorkflowHandle, ChildWorkflowOptions } from '@temporalio/workflow';
import { contextProblem, START_OPTIONS, WORKFLOW } from '../protocol';
import type { ConversationInput, ConversationStatus } from '../protocol';
import { applies } from '../replay/rules';

/**
 * Starts a conversation as a child of the current workflow. Like `startConversation`, it refuses a
 * `context` that is not plain data and a `workflowId` that was used before.
 *
 * @example
 * ```ts
 * const child = await startChildConversation({ params, context: { userId } }, { workflowId });
 * const { text } = await child.result();
 * ```
 */
export async function startChildConversation<C>(
  input: ConversationInput<C>,
  options: Omit<ChildWorkflowOptions, keyof typeof START_OPTIONS | 'retry' | 'cronSchedule'> = {},
): Promise<ChildWorkflowHandle<(input: ConversationInput<C>) => Promise<ConversationStatus>>> {
  refuseLossyContext(input);
  return startChild(WORKFLOW, { ...options, ...START_OPTIONS, args: [input] });
}

/** Fails the workflow if tools would not get the context as it is. */
export function refuseLossyContext({ context }: { context?: unknown }): void {
  const problem = contextProblem(context);
  // Temporal would take a plain error for a bug, and try the workflow task for ever.
  if (problem && applies.plainContext()) {
    throw ApplicationFailure.nonRetryable(problem, 'TypeError');
  }
}
