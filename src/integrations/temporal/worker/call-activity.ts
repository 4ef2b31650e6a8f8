import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { failedCall, transition, warn } from '../../../core';
import type { AnsweredCall, CallOutcome, CallReport, CallRequest, ToolUse } from '../../../core';
import type { HostRuntime } from '../../../internal';
import { oversize, unwrapResult } from '../protocol';
import type { Activities, CallInput, CallResponse } from '../protocol';
import { upgradeRequest } from '../replay/call-request';
import { isCancelledByWorkflow, outlastingShutdown, withHeartbeat } from './heartbeat';
import { missingSafeguard } from './safeguards';
import { storableMessage } from './stored-errors';

/** The activity that runs one call through the host's pipeline. */
export function callActivity(runtime: HostRuntime): Activities['toolhostCall'] {
  return async ({ safeguards, request, context }) => {
    const input = { request: requestOf(request), context };
    const problem = missingSafeguard(runtime, input.request.call, safeguards);
    if (problem) warn(runtime.options, 'SAFEGUARD_MISSING', problem);
    const response = await (problem
      ? refuse(runtime, input, 'error', 'its worker is not set up for it')
      : runCall(runtime, input));
    return runtime.options.onCall ? response : { ...response, isUnreported: true };
  };
}

async function runCall(
  runtime: HostRuntime,
  { request, context }: CallInput,
): Promise<CallResponse> {
  // The host then checks that the tool is idempotent in the code that this worker runs.
  const { call } = request;
  const again = activityInfo().attempt > 1 && {
    resumed: true,
    call: transition(call, { type: 'start' }),
  };
  const isIdempotent = runtime.registry.entries.get(call.block.name)?.options.idempotent;
  const willRunAgain = (outcome: CallOutcome): boolean =>
    outcome === 'aborted' && isIdempotent === true && !isCancelledByWorkflow();
  // At a shutdown, an idempotent call moves to another worker. Any other would be left half done.
  const whileAlive = isIdempotent ? withHeartbeat : outlastingShutdown;
  let report: CallReport;
  try {
    report = await whileAlive((signal) =>
      runtime.call({ ...request, ...again }, { context, signal, willRunAgain }),
    );
  } catch (error) {
    return { status: 'not_run', reason: storableMessage(runtime, error) };
  }

  if (!request.probe && !isCancelledByWorkflow()) {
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
