import { randomUUID } from 'node:crypto';
import { ServiceError, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { Client } from '@temporalio/client';
import { checkOptions, EXPECT, ResumeError } from '../../../core';
import type { RunParams } from '../../../core';
import { startState } from '../../../run';
import {
  checkConversationOptions,
  checkSendable,
  contextProblem,
  QUERY,
  START_OPTIONS,
  usedIdMessage,
  WORKFLOW,
} from '../protocol';
import type { ConversationInput, ConversationOptions, Owner } from '../protocol';
import { conversationOf } from './conversation';
import type { Conversation } from './conversation';
import { firstRunIdOf, poll, RunChain } from './run-chain';
import { refuseSecretsIn } from './withhold';

/**
 * Starts a conversation on the workers of `taskQueue`. `workflowId` is random unless it is given, and
 * one that was used before is refused with Temporal's `WorkflowExecutionAlreadyStartedError`.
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
  checkConversationOptions(settings);
  const problem = contextProblem(settings.context);
  if (problem) throw new TypeError(problem);
  checkSendable(input);
  refuseSecretsIn(settings.context);
  startState(workflowId, undefined, params, []);
  const started = await temporal.workflow
    .start(WORKFLOW, { ...START_OPTIONS, taskQueue, workflowId, args: [input] })
    .catch((error: unknown) => {
      throw explained(error, workflowId);
    });
  return conversationOf(new RunChain(temporal, workflowId, started.firstExecutionRunId));
}

/**
 * Finds a conversation, from any process. One that has a `context` needs a `principal` on its host, and
 * this rejects with the code `NOT_OWNER` unless `options.principal` names the owner.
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
  checkOptions(options, { principal: EXPECT.anything }, 'openConversation');
  const latest = await temporal.workflow.getHandle(workflowId).describe();
  let chain = new RunChain(temporal, workflowId, firstRunIdOf(latest), latest.runId);
  let owner = await ownerOf(chain);
  if (owner.earlierRunId) {
    chain = new RunChain(temporal, workflowId, owner.earlierRunId);
    owner = await ownerOf(chain);
  }
  if (owner.isUnknown) {
    throw new ResumeError(
      'NOT_OWNER',
      "This conversation has a context but no owner, so anyone who knew its id could read it and approve its calls. Give the worker's host principal: (context) => context.userId, and open new conversations with { principal }.",
    );
  }
  if (owner.principal === undefined && options.principal !== undefined) {
    throw new ResumeError(
      'NOT_OWNER',
      'This conversation has no owner, since it began without a principal on its host or never began. Open it with openConversation(temporal, workflowId) alone.',
    );
  }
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

/** Whose conversation a chain of runs is. It waits for the first activity to find out. */
function ownerOf(chain: RunChain): Promise<Owner> {
  return poll(async (): Promise<Owner | undefined> => {
    const { handle, description } = await chain.current();
    const wasOpen = description.closeTime === undefined;
    return (await handle.query<Owner | null>(QUERY.owner)) ?? (wasOpen ? undefined : {});
  });
}

function explained(error: unknown, workflowId: string): unknown {
  if (error instanceof WorkflowExecutionAlreadyStartedError) {
    error.message = usedIdMessage(workflowId);
  } else if (error instanceof ServiceError) {
    // A retry with another random id would be a second conversation.
    error.message += `. It may have started all the same, so try again only with workflowId: ${JSON.stringify(workflowId)}.`;
    Object.assign(error, { workflowId });
  }
  return error;
}
