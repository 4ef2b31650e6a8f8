import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { ResumeError } from '../../core';
import type { RunParams } from '../../core';
import { startState } from '../../run';
import { checkOptions } from './check-options';
import { checkSendable } from './check-sendable';
import { conversationOf } from './handle';
import type { Conversation } from './handle';
import { poll } from './poll';
import { QUERY, WORKFLOW } from './protocol';
import type { Owner } from './protocol';
import type { ConversationInput, ConversationOptions } from './types';

/** Starts a conversation on the workers of `taskQueue`. `workflowId` is random unless it is given. */
export async function startConversation<C>(
  temporal: Client,
  params: RunParams,
  options: ConversationOptions<C> & { taskQueue: string; workflowId?: string },
): Promise<Conversation> {
  const { taskQueue, workflowId = randomUUID(), ...settings } = options;
  const input: ConversationInput = { ...settings, params };
  // The workflow makes these checks too, but there a mistake shows only as a failed run.
  checkOptions(input);
  startState(workflowId, undefined, params, []);
  checkSendable(input);
  const started = await temporal.workflow.start(WORKFLOW, {
    taskQueue,
    workflowId,
    args: [input],
    // A worker that takes over must replay the whole history in one task. The default is 10 seconds.
    workflowTaskTimeout: '2 minutes',
  });
  return conversationOf(temporal.workflow.getHandle(workflowId, started.firstExecutionRunId));
}

/**
 * Finds a conversation, from any process. If its host has a `principal`, this rejects with the
 * code `NOT_OWNER` unless `options.principal` names the owner.
 */
export async function openConversation(
  temporal: Client,
  workflowId: string,
  options: { principal?: string | number } = {},
): Promise<Conversation> {
  // Tied to one run, since another owner may use the id again once this one has closed.
  const { runId } = await temporal.workflow.getHandle(workflowId).describe();
  const workflow = temporal.workflow.getHandle(workflowId, runId);
  const owner = await poll(async (): Promise<Owner | undefined> => {
    const wasOpen = (await workflow.describe()).closeTime === undefined;
    return (await workflow.query<Owner | null>(QUERY.owner)) ?? (wasOpen ? undefined : {});
  });
  if (owner.principal !== options.principal?.toString()) {
    throw new ResumeError(
      'NOT_OWNER',
      options.principal === undefined
        ? 'This conversation has an owner. Name them with { principal }.'
        : 'This conversation does not belong to that principal.',
    );
  }
  return conversationOf(workflow);
}
