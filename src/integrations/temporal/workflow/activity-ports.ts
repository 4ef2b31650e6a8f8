import type Anthropic from '@anthropic-ai/sdk';
import {
  ActivityFailure,
  CancellationScope,
  CancelledFailure,
  proxyActivities,
  sleep,
} from '@temporalio/workflow';
import type { ActivityOptions } from '@temporalio/workflow';
import { failedCall, unknownOutcome } from '../../../core';
import type { CallReport, CallRequest, ToolTraits } from '../../../core';
import type { Ports, Reply, Request } from '../../../run';
import { addUsage, noUsage } from '../../../run';
import { toWire } from '../call-wire';
import { oversize } from '../payload';
import type { Activities, CallResponse, ToolPlan } from '../protocol';
import type { ConversationOptions } from '../types';
import { checkHistoryRoom } from './history-limit';
import type { Transcript } from './transcript';

const DEFAULT_HEARTBEAT_TIMEOUT_MS = 30_000;
const LONGEST_PAUSE_MS = 60_000;
// With pauses that double from a second, about a quarter of an hour.
const OUTAGE_ATTEMPTS = 20;
const IDEMPOTENT_ATTEMPTS = 5;
// Longer than any timeout that a host can have.
const ROUTED_BACKSTOP = '30 days';

/** The loop's ports, with each request and each call as an activity. */
export class ActivityPorts implements Ports {
  readonly hasApprover = false;
  readonly signal: Ports['signal'];
  /** The host's, as of the last reply. */
  concurrency = 1;
  /** Summed here, since a `drive` that fails reports none. */
  usage: Anthropic.Usage = noUsage();
  private plans = new Map<string, ToolPlan>();
  private readonly queues: Map<string, string>;

  constructor(
    private readonly options: ConversationOptions,
    readonly maxTurns: number,
    private readonly transcript: Transcript,
  ) {
    this.queues = new Map(Object.entries(options.toolQueues ?? {}));
    const scope = CancellationScope.current();
    this.signal = {
      get aborted() {
        return scope.consideredCancelled;
      },
      reason: new CancelledFailure('The conversation was cancelled.'),
    };
  }

  now(): number {
    return Date.now();
  }

  traits(name: string): ToolPlan & ToolTraits {
    // A reply brings a plan for each name that it calls, known or not.
    const plan = this.plans.get(name) as ToolPlan;
    return { ...plan, requiresApproval: plan.gated };
  }

  async ask(request: Request): Promise<Reply> {
    checkHistoryRoom();
    this.transcript.setRequest(request);
    const { reply, plans, concurrency } = await this.activities({
      startToCloseTimeout: '2 hours',
      retry: { maximumAttempts: OUTAGE_ATTEMPTS, maximumInterval: LONGEST_PAUSE_MS },
    }).toolhostAsk({ mark: this.transcript.mark, context: this.options.context });
    this.plans = new Map(plans.map((plan) => [plan.name, plan]));
    this.concurrency = concurrency;
    this.usage = addUsage(this.usage, reply.message.usage);
    return reply;
  }

  async call(request: CallRequest): Promise<CallReport> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.attempt(request);
      if (response.status !== 'not_run') return response;
      if (attempt === OUTAGE_ATTEMPTS) throw new Error(response.reason);
      await sleep(Math.min(500 * 2 ** attempt, LONGEST_PAUSE_MS));
    }
  }

  private async attempt(request: CallRequest): Promise<CallResponse> {
    const {
      call: { block },
      probe,
    } = request;
    const input = { request: toWire(request), context: this.options.context };
    const excess = oversize(input);
    if (excess) return failedCall(block, 'invalid', `The call did not run: its input ${excess}.`);
    const { idempotent, timeoutMs } = this.traits(block.name);
    const taskQueue = this.queues.get(block.name);
    try {
      return await this.activities({
        summary: block.name,
        taskQueue,
        // A backstop. The host itself times the check, the guard and the method, and may wait out a lease.
        // Another queue's host has a `timeoutMs` of its own, which is not known here.
        startToCloseTimeout: taskQueue ? ROUTED_BACKSTOP : Math.ceil(5 * timeoutMs) + 60_000,
        retry: { maximumAttempts: idempotent ? IDEMPOTENT_ATTEMPTS : 1 },
        // So that the result of a call that ends despite a cancellation is not lost.
        cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      }).toolhostCall(input);
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      return probe ? { status: 'held' } : unknownOutcome(block);
    }
  }

  private activities(options: ActivityOptions): Activities {
    const heartbeatTimeout = this.options.heartbeatTimeoutMs ?? DEFAULT_HEARTBEAT_TIMEOUT_MS;
    return proxyActivities<Activities>({ ...options, heartbeatTimeout });
  }
}
