import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Client } from '@temporalio/client';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { temporal } from '@temporalio/proto';

type Event = temporal.api.history.v1.IHistoryEvent;
type Task = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;

const { CommandType } = temporal.api.enums.v1;
const updates = temporal.api.update.v1;

/**
 * Brings a server to where a stored history ends, and gives that history's events. A dev server
 * imports no history, so this plays the client and the worker that wrote it, and sends what they sent.
 */
export async function reenact(client: Client, file: string, workflowId: string, queue: string) {
  const events = historyFromJSON(JSON.parse(gunzipSync(readFileSync(file)).toString())).events!;
  const service = client.workflowService;
  const { namespace } = client.options;
  const taskQueue = { name: queue };

  async function workflowTask(completed: Event, later: Event[]) {
    const end = later.findIndex((event) => commandOf(event) === undefined);
    const recorded = end === -1 ? later : later.slice(0, end);
    const request = recorded.find((event) => event.workflowExecutionUpdateAcceptedEventAttributes)
      ?.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    const waitPolicy = { lifecycleStage: 3 };
    const workflowExecution = { workflowId };
    const update =
      request &&
      service.updateWorkflowExecution({ namespace, workflowExecution, request, waitPolicy });
    const task = await client.withDeadline(Date.now() + 120_000, () =>
      service.pollWorkflowTaskQueue({ namespace, taskQueue }),
    );
    await service.respondWorkflowTaskCompleted({
      namespace,
      taskToken: task.taskToken,
      sdkMetadata: completed.workflowTaskCompletedEventAttributes!.sdkMetadata,
      commands: recorded.map((event) => commandOf(event)!),
      messages: recorded.flatMap((event) => messageOf(event, task) ?? []),
    });
    await update;
  }

  function commandOf(event: Event): temporal.api.command.v1.ICommand | undefined {
    const activity = event.activityTaskScheduledEventAttributes;
    if (activity) {
      return {
        commandType: CommandType.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
        scheduleActivityTaskCommandAttributes: { ...activity, taskQueue },
      };
    }
    if (event.timerStartedEventAttributes) {
      return {
        commandType: CommandType.COMMAND_TYPE_START_TIMER,
        startTimerCommandAttributes: event.timerStartedEventAttributes,
      };
    }
    if (event.timerCanceledEventAttributes) {
      return {
        commandType: CommandType.COMMAND_TYPE_CANCEL_TIMER,
        cancelTimerCommandAttributes: event.timerCanceledEventAttributes,
      };
    }
    const isUpdate =
      event.workflowExecutionUpdateAcceptedEventAttributes ??
      event.workflowExecutionUpdateCompletedEventAttributes;
    if (!isUpdate) return undefined;
    return {
      commandType: CommandType.COMMAND_TYPE_PROTOCOL_MESSAGE,
      protocolMessageCommandAttributes: { messageId: String(event.eventId) },
    };
  }

  const { workflowType, input, workflowTaskTimeout } =
    events[0]!.workflowExecutionStartedEventAttributes!;
  const start = { workflowType, input, workflowTaskTimeout, requestId: randomUUID() };
  await service.startWorkflowExecution({ namespace, workflowId, taskQueue, ...start });
  for (const [at, event] of events.entries()) {
    if (event.workflowTaskCompletedEventAttributes) await workflowTask(event, events.slice(at + 1));
    const { result, scheduledEventId } = event.activityTaskCompletedEventAttributes ?? {};
    if (!scheduledEventId) continue;
    const { activityId } =
      events[Number(scheduledEventId) - 1]!.activityTaskScheduledEventAttributes!;
    await service.respondActivityTaskCompletedById({ namespace, workflowId, activityId, result });
  }
  return events;
}

/** What a worker sent to accept an update, or to complete it. */
function messageOf(event: Event, { messages }: Task) {
  const accepted = event.workflowExecutionUpdateAcceptedEventAttributes;
  const completed = event.workflowExecutionUpdateCompletedEventAttributes;
  if (!accepted && !completed) return undefined;
  const [name, value] = accepted
    ? ['Acceptance', updates.Acceptance.encode(accepted).finish()]
    : ['Response', updates.Response.encode(completed!).finish()];
  return {
    id: String(event.eventId),
    protocolInstanceId: messages![0]!.protocolInstanceId,
    body: { type_url: `type.googleapis.com/temporal.api.update.v1.${name}`, value },
  };
}
