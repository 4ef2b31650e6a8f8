import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { failedCall, transition, warn } from '../../../core';
import type { AnsweredCall, CallOutcome, CallReport, CallRequest, ToolUse } from '../../../core';
import type { HostRuntime } from '../../../internal';
import { oversize, unwrapResult } from '../protocol';
import type { Activities, CallInput, CallResponse } from '../protocol';
import { upgradeRequest } from '../replay/call-request';
import { Attempt, finish, waitForFirstAttempt } from './attempt';
import { outlastingShutdown, withHeartbeat } from './heartbeat';
import { missingSafeguard } from './safeguards';
import { Slots } from './slots';
import { storableMessage } from './stored-errors';

/** The activity that runs one call through the host's pipeline. `sharesSlots` is for a worker that sends requests too. */
export function callActivity(
  runtime: HostRuntime,
  sharesSlots: boolean,
): Activities['toolhostCall'] {
  // One set of activities may serve the workers of several queues.
  const slotsByQueue = new Map<string, Slots>();
  return async ({ safeguards, isOnce, context, ...input }) => {
    const { attempt: number, taskQueue } = activityInfo();
    if (isOnce && number > 1) return waitForFirstAttempt();
    const request = requestOf(input.request);
    const { idempotent } = runtime.registry.entries.get(request.call.block.name)?.options ?? {};
    const canRunAgain = !isOnce && idempotent === true;
    const attempt = new Attempt(canRunAgain);
    const outcome = attempt.run(async () => {
      const problem = missingSafeguard(runtime, request.call, safeguards);
      if (problem) warn(runtime.options, 'SAFEGUARD_MISSING', problem);
      const response = await (problem
        ? refuse(runtime, { request, context }, 'error', 'its worker is not set up for it')
        : runCall(runtime, { request, context }, attempt, canRunAgain));
      return runtime.options.onCall ? response : { ...response, isUnreported: true as const };
    });
    if (!sharesSlots) return withHeartbeat(() => finish(attempt, outcome));
    const slots = slotsByQueue.get(taskQueue) ?? new Slots();
    slotsByQueue.set(taskQueue, slots);
    return slots.follow(attempt, outcome, request.background === true);
  };
}

async function runCall(
  runtime: HostRuntime,
  { request, context }: CallInput,
  attempt: Attempt,
  canRunAgain: boolean,
): Promise<CallResponse> {
  // The host then checks that the tool is idempotent in the code that this worker runs.
  const { call } = request;
  const again = activityInfo().attempt > 1 && {
    resumed: true,
    call: transition(call, { type: 'start' }),
  };
  const willRunAgain = (outcome: CallOutcome): boolean =>
    outcome === 'aborted' && canRunAgain && !attempt.isCancelled;
  let report: CallReport;
  try {
    const { signal } = attempt;
    report = await runtime.call({ ...request, ...again }, { context, signal, willRunAgain });
  } catch (error) {
    return { status: 'not_run', reason: storableMessage(runtime, error) };
  }

  if (!request.probe && !attempt.isCancelled) {
    if (report.status === 'held') return { status: 'not_run', reason: 'The worker stopped.' };
    if (report.status === 'answered' && willRunAgain(report.outcome)) {
      throw ApplicationFailure.retryable('The worker stopped during the call.');
    }
  }
  if (report.status === 'answered') return withinPayload(report, call.block);
  const excess = oversize(report);
  return excess ? refuse(runtime, { request, context }, 'invalid', `its input ${excess}`) : report;
}

async function refuse(
  runtime: HostRuntime,
  { request, context }: CallInput,
  outcome: 'error' | 'invalid',
  why: string,
): Promise<AnsweredCall> {
  const answer = failedCall(request.call.block, outcome, `The call did not run: ${why}.`);
  await runtime.report(request, answer, { context });
  return answer;
}

/** The activities for calls that no method answers. */
export function answerActivities(
  runtime: HostRuntime,
): Pick<Activities, 'toolhostReport' | 'toolhostEditNote' | 'toolhostComplete'> {
  return {
    toolhostReport: ({ request, answer, context }) =>
      outlastingShutdown((signal) =>
        runtime.report(requestOf(request), answer, { context, signal }),
      ),
    toolhostEditNote: async ({ request, context }) => ({
      note: await runtime.editNote(requestOf(request), { context }),
    }),
    async toolhostComplete({ result, context, ...input }) {
      const request = requestOf(input.request);
      const answer = await withHeartbeat(() =>
        runtime.complete(request, unwrapResult(result), { context }),
      );
      return withinPayload(answer, request.call.block);
    },
  };
}

// The app knows a conversation by its workflow's id, and never sees the state's.
function requestOf(request: CallRequest): CallRequest {
  return {
    ...upgradeRequest(request),
    conversationId: activityInfo().workflowExecution?.workflowId,
  };
}

function withinPayload(answer: AnsweredCall, block: ToolUse): AnsweredCall {
  const excess = oversize(answer);
  return excess
    ? failedCall(block, 'error', `The tool did run, but its result ${excess}.`)
    : answer;
}
