import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { assertOptions, EXPECT, ResumeError } from '../../../core';
import type { RunParams } from '../../../core';
import { startState } from '../../../run';
import { checkOptions, checkSendable, QUERY, WORKFLOW } from '../protocol';
import type { ConversationInput, ConversationOptions, Owner } from '../protocol';
import { conversationOf } from './conversation';
import type { Conversation } from './conversation';
import { firstRunIdOf, poll, RunChain } from './run-chain';

/**
 * Starts a conversation on the workers of `taskQueue`. `workflowId` is random unless it is given.
 *
 * @example
 * ```ts
 * const conversation = await startConversation(temporal, params, { taskQueue: 'support' });
 * const { text, pending } = await conversation.wait();
 * ```
 */
export async function startConversation<C>(
  temporal: Client,
  params: RunParams,
  options: ConversationOptions<C> & { taskQueue: string; workflowId?: string },
): Promise<Conversation> {
  const { taskQueue, workflowId = randomUUID(), ...settings } = options;
  const input: ConversationInput = { ...settings, params };
  // The workflow makes these checks too, but there a mistake shows only as a failed run.
  checkOptions(settings);
  checkSendable(input);
  startState(workflowId, undefined, params, []);
  const started = await temporal.workflow.start(WORKFLOW, {
    taskQueue,
    workflowId,
    args: [input],
    // A worker that takes over must replay the whole history in one task. The default is 10 seconds.
    workflowTaskTimeout: '2 minutes',
  });
  return conversationOf(new RunChain(temporal, workflowId, started.firstExecutionRunId));
}

/**
 * Finds a conversation, from any process. If its host has a `principal`, this rejects with the
 * code `NOT_OWNER` unless `options.principal` names the owner.
 *
 * @example
 * ```ts
 * const conversation = await openConversation(temporal, 'ticket-42', { principal: user.id });
 * await conversation.resume({ decisions: { [callId]: true } });
 * ```
 */
export async function openConversation(
  temporal: Client,
  workflowId: string,
  options: { principal?: string | number } = {},
): Promise<Conversation> {
  assertOptions(options, { principal: EXPECT.anything });
  const latest = await temporal.workflow.getHandle(workflowId).describe();
  const chain = new RunChain(temporal, workflowId, firstRunIdOf(latest), latest.runId);
  const owner = await poll(async (): Promise<Owner | undefined> => {
    const { handle, description } = await chain.current();
    const wasOpen = description.closeTime === undefined;
    return (await handle.query<Owner | null>(QUERY.owner)) ?? (wasOpen ? undefined : {});
  });
  if (owner.principal !== options.principal?.toString()) {
    throw new ResumeError(
      'NOT_OWNER',
      options.principal === undefined
        ? 'This conversation has an owner. Name them with { principal }.'
        : 'This conversation does not belong to that principal.',
    );
  }
  return conversationOf(chain);
}
