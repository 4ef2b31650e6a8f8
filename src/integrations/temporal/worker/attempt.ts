// Temporal's worker gives up an activity whose heartbeats the server has missed, and drops a result that it
// cannot deliver within seconds. Through the client, the work outlasts both, and needs none of the worker's slots.
import { setTimeout as sleep } from 'node:timers/promises';
import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ActivityCancelledError, ActivityNotFoundError } from '@temporalio/client';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { FullActivityId } from '@temporalio/client';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { backoffMs, messageOf, onAbort } from '../../../core';

const LONGEST_BEAT_MS = 10_000;
const LONGEST_OUTAGE_MS = 3_600_000;
const UNCLAIMED = 'unclaimed';

/** Work that the current activity has begun, and what the server says of it. */
export class Attempt {
  /** The workflow has asked it to stop, as opposed to its worker stopping. */
  isCancelled = false;
  /** The server no longer waits for it. */
  private isUnwanted = false;
  private readonly controller = new AbortController();
  private readonly context = Context.current();
  private readonly id: FullActivityId;

  /** Work that `canRunAgain` gives way to a later attempt. Any other goes on in that attempt's name. */
  constructor(private readonly canRunAgain: boolean) {
    const { workflowExecution, activityId } = this.context.info;
    this.id = { ...workflowExecution, activityId };
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Runs `work`, and tells the server meanwhile that it goes on. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const { info, cancellationSignal } = this.context;
    const beatMs = Math.min((info.heartbeatTimeoutMs || Infinity) / 3, LONGEST_BEAT_MS);
    const timer = setInterval(() => void this.beat(), beatMs);
    const stopListening = onAbort(cancellationSignal, () => this.hearWorker());
    if (cancellationSignal.aborted) this.hearWorker();
    try {
      return await work();
    } finally {
      clearInterval(timer);
      stopListening();
    }
  }

  /** Its worker is shutting down. Work that no other worker could take up runs to its end. */
  moveAway(): void {
    if (this.canRunAgain) this.abort('WORKER_SHUTDOWN');
  }

  /** Whether a result that the activity returns now would reach the server, and be taken. */
  async isAwaited(): Promise<boolean> {
    const { client, info, cancellationSignal } = this.context;
    const isOpen = await client.activity.heartbeat(info.taskToken).then(
      () => true,
      (error: unknown) => error instanceof ActivityCancelledError,
    );
    // After an outage the server may still wait for an attempt that the worker has given up.
    return isOpen && !cancellationSignal.aborted;
  }

  /** Gives the server the outcome through the client, and waits out an outage. It never rejects. */
  async deliver(outcome: Promise<unknown>): Promise<void> {
    const { client, info, log } = this.context;
    // By id, a result also ends a later attempt. A failure must end only its own.
    const send = await outcome.then(
      (result) => () => client.activity.complete(this.id, result),
      (error: unknown) => () => {
        const { namespace, activityId, taskToken } = info;
        const where = { namespace, workflowId: this.id.workflowId, activityId, isLocal: false };
        const serializationContext = { type: 'activity', ...where } as const;
        return client.activity.fail(taskToken, error, { serializationContext });
      },
    );
    const giveUpAt = Date.now() + LONGEST_OUTAGE_MS;
    for (let retries = 0; !this.isUnwanted; retries++) {
      try {
        return await send();
      } catch (error) {
        if (error instanceof ActivityNotFoundError) return;
        if (Date.now() > giveUpAt) return log.warn(`A result is lost: ${messageOf(error)}`);
      }
      await sleep(backoffMs(retries, 100, 1000));
    }
  }

  private hearWorker(): void {
    const { cancelRequested, workerShutdown, notFound, timedOut } =
      this.context.cancellationDetails ?? {};
    this.isCancelled ||= cancelRequested === true;
    if (cancelRequested) this.abort('CANCELLED');
    else if (workerShutdown) this.moveAway();
    else if (notFound || timedOut) void this.beat();
    else this.controller.abort(this.context.cancellationSignal.reason);
  }

  private async beat(): Promise<void> {
    const { client, info } = this.context;
    try {
      await (this.canRunAgain
        ? client.activity.heartbeat(info.taskToken)
        : client.activity.heartbeat(this.id));
    } catch (error) {
      if (error instanceof ActivityCancelledError) {
        this.isCancelled = true;
        this.abort('CANCELLED');
      } else if (error instanceof ActivityNotFoundError && !(await this.isBetweenAttempts())) {
        this.isUnwanted = true;
        this.abort('NOT_FOUND');
      }
    }
  }

  private async isBetweenAttempts(): Promise<boolean> {
    if (this.canRunAgain) return false;
    const { workflowId = '', runId, activityId } = this.id;
    try {
      const run = await this.context.client.workflow.getHandle(workflowId, runId).describe();
      const isPending = run.raw.pendingActivities?.some((one) => one.activityId === activityId);
      return run.closeTime === undefined && isPending === true;
    } catch (error) {
      return !(error instanceof WorkflowNotFoundError);
    }
  }

  private abort(reason: string): void {
    this.controller.abort(new CancelledFailure(reason));
  }
}

/**
 * A later attempt of work that must run once. It runs nothing, and stays open for one heartbeat timeout,
 * so that the worker that has the work can go on with it. If none did so last time, the work is lost.
 */
export async function waitForFirstAttempt(): Promise<never> {
  const { client, info } = Context.current();
  if (info.heartbeatDetails === UNCLAIMED) {
    throw ApplicationFailure.nonRetryable('The worker that had the call is lost.');
  }
  // Any heartbeat of that worker's replaces the details.
  await client.activity.heartbeat(info.taskToken, UNCLAIMED).catch(() => undefined);
  throw new CompleteAsyncError();
}

/** Returns a result from the activity, or delivers it through the client if the worker might drop it. */
export async function finish<T>(attempt: Attempt, outcome: Promise<T>): Promise<T> {
  const result = await outcome;
  if (await attempt.isAwaited()) return result;
  await attempt.deliver(outcome);
  throw new CompleteAsyncError();
}
