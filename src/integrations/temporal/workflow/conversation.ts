import {
  ApplicationFailure,
  defineQuery,
  defineUpdate,
  isCancellation,
  proxyActivities,
  setHandler,
  uuid4,
} from '@temporalio/workflow';
import { isResumeErrorCode, messageOf, ResumeError } from '../../../core';
import { noUsage, startState } from '../../../run';
import { checkOptions } from '../check-options';
import type { Cursor, Page } from '../pages';
import { QUERY, RESUME_UPDATE } from '../protocol';
import type { Activities, Mark, Owner } from '../protocol';
import { continuationOf } from '../resume-update';
import type { ResumeUpdate } from '../resume-update';
import type { ConversationInput, ConversationStatus } from '../types';
import { ActivityPorts } from './activity-ports';
import { DurableRun, reasonOf } from './durable-run';
import { Transcript } from './transcript';

const { toolhostOpen } = proxyActivities<Activities>({ startToCloseTimeout: '30 seconds' });

/** The loop as a workflow. Export it from your workflows file, under this name. */
export async function toolhostConversation(input: ConversationInput): Promise<ConversationStatus> {
  const transcript = new Transcript();
  let early: ConversationStatus = { status: 'running', text: '', pending: [], usage: noUsage() };
  let owner: Owner | null = null;
  let run: DurableRun | undefined;

  setHandler(defineQuery<ConversationStatus>(QUERY.status), () => run?.status ?? early);
  setHandler(defineQuery<Owner | null>(QUERY.owner), () => owner);
  setHandler(defineQuery<Mark>(QUERY.mark), () => transcript.mark);
  setHandler(defineQuery<Page | null, [Cursor]>(QUERY.page), (at) => transcript.page(at));
  const resume = defineUpdate<void, [ResumeUpdate]>(RESUME_UPDATE);
  setHandler(resume, (next) => run?.resume(continuationOf(next)), {
    validator(next) {
      try {
        if (!run)
          throw new ResumeError('RUNNING', 'The conversation has not begun. Wait for it first.');
        run.check(continuationOf(next));
      } catch (error) {
        // Of an error's own fields, only a failure's `type` reaches the client.
        const { code } = error as { code?: unknown };
        throw isResumeErrorCode(code)
          ? ApplicationFailure.nonRetryable(messageOf(error), code)
          : error;
      }
    },
  });

  try {
    const { params, ...options } = input;
    checkOptions(options);
    const { principal, tools, maxTurns } = await toolhostOpen(options);
    owner = { principal };
    const state = startState(uuid4(), principal, params, tools);
    run = new DurableRun(state, new ActivityPorts(options, maxTurns, transcript), transcript);
  } catch (error) {
    if (isCancellation(error)) {
      early = { ...early, status: 'cancelled' };
      throw error;
    }
    early = { ...early, status: 'failed', error: reasonOf(error) };
    // Temporal would take a plain error for a bug, and try the workflow task for ever.
    throw ApplicationFailure.nonRetryable(early.error, 'RunError');
  }
  return run.finish(input.keepOpenMs ?? 0);
}
