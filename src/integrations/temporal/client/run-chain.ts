import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowExecutionDescription, WorkflowHandle } from '@temporalio/client';
import { backoffMs } from '../../../core';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const CLOSE_EVENT_ONLY = 2;

/** One run of a workflow. */
export interface Run {
  handle: WorkflowHandle;
  description: WorkflowExecutionDescription;
}

/**
 * The runs of one conversation, linked by continue-as-new. The workflow id alone does not name
 * them: once the conversation has closed, another owner may use the id again.
 */
export class RunChain {
  constructor(
    readonly temporal: Client,
    readonly workflowId: string,
    private readonly firstRunId: string,
    private lastSeenRunId = firstRunId,
  ) {}

  /** A handle that is tied to one run. */
  handleOf(runId: string): WorkflowHandle {
    return this.temporal.workflow.getHandle(this.workflowId, runId);
  }

  /** The run that holds the conversation now, or in which it closed. */
  async current(): Promise<Run> {
    // Tried first, since the namespace may no longer retain the runs in between.
    let description = await this.temporal.workflow.getHandle(this.workflowId).describe();
    if (firstRunIdOf(description) !== this.firstRunId) {
      description = await this.handleOf(this.lastSeenRunId).describe();
    }
    while (description.status.name === 'CONTINUED_AS_NEW') {
      description = await this.handleOf(await this.successorOf(description.runId)).describe();
    }
    this.lastSeenRunId = description.runId;
    return { handle: this.handleOf(description.runId), description };
  }

  private async successorOf(runId: string): Promise<string> {
    const { history } = await this.temporal.workflowService.getWorkflowExecutionHistory({
      namespace: this.temporal.options.namespace,
      execution: { workflowId: this.workflowId, runId },
      historyEventFilterType: CLOSE_EVENT_ONLY,
    });
    const closing = history?.events?.at(-1)?.workflowExecutionContinuedAsNewEventAttributes;
    if (!closing?.newExecutionRunId) throw new Error(`Temporal names no run after ${runId}.`);
    return closing.newExecutionRunId;
  }
}

/** The id of the first run in a run's chain. */
export function firstRunIdOf({ raw, runId }: WorkflowExecutionDescription): string {
  return raw.workflowExecutionInfo?.firstRunId || runId;
}

/** Whether a run has handed its conversation to another. */
export async function hasContinued(handle: WorkflowHandle): Promise<boolean> {
  return (await handle.describe()).status.name === 'CONTINUED_AS_NEW';
}

/** Asks until there is an answer. Unlike an update that waits, it adds nothing to the history. */
export async function poll<T>(ask: () => Promise<T | undefined>, signal?: AbortSignal): Promise<T> {
  for (let retries = 0; ; retries++) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await sleep(backoffMs(retries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), undefined, { signal });
  }
}
