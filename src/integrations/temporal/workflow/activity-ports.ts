import type Anthropic from '@anthropic-ai/sdk';
import {
  ActivityFailure,
  CancellationScope,
  CancelledFailure,
  proxyActivities,
  sleep,
} from '@temporalio/workflow';
import type { ActivityOptions } from '@temporalio/workflow';
import { addUsage, failedCall, noUsage, unknownOutcome } from '../../../core';
import type { CallReport, CallRequest, ToolTraits } from '../../../core';
import type { Ports, Reply, Request } from '../../../run';
import { oversize, toWire } from '../protocol';
import type { Activities, CallResponse, ConversationOptions, ToolPlan } from '../protocol';
import type { Limits } from './limits';
import type { ReplayGuard } from './replay-guard';
import type { Transcript } from './transcript';

const DEFAULT_HEARTBEAT_TIMEOUT_MS = 30_000;
const LONGEST_PAUSE_MS = 60_000;
// With pauses that double from a second, about a quarter of an hour.
const OUTAGE_ATTEMPTS = 20;
const IDEMPOTENT_ATTEMPTS = 5;
// Longer than any timeout that a host can have.
const ROUTED_BACKSTOP = '30 days';

/** What the ports remember from one request to the next, as JSON. */
export interface PortsMemory {
  /** From the host, as of the last reply. */
  concurrency: number;
  plans: ToolPlan[];
  /** Summed over the conversation. */
  usage: Anthropic.Usage;
  /** The requests that count against `maxTurns`. */
  turns: number;
}

/** The parts of one workflow run that outlive a turn. */
export interface RunParts {
  transcript: Transcript;
  limits: Limits;
  guard: ReplayGuard;
}

/** The loop's ports, with each request and each call as an activity. */
export class ActivityPorts implements Ports {
  readonly hasApprover = false;
  readonly signal: Ports['signal'];
  maxTurns = 0;
  private readonly queues: Map<string, string>;

  constructor(
    private readonly options: ConversationOptions,
    private readonly parts: RunParts,
    readonly memory: PortsMemory = { concurrency: 1, plans: [], usage: noUsage(), turns: 0 },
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

  get concurrency(): number {
    return this.memory.concurrency;
  }

  now(): number {
    return Date.now();
  }

  traits(name: string): ToolPlan & ToolTraits {
    // A reply brings a plan for each name that it calls, known or not.
    const plan = this.memory.plans.find((one) => one.name === name) as ToolPlan;
    return { ...plan, requiresApproval: plan.gated };
  }

  async ask(request: Request): Promise<Reply> {
    const { transcript, limits } = this.parts;
    limits.throwIfContinuing();
    limits.throwIfFull();
    transcript.setRequest(request);
    const input = { mark: transcript.mark, context: this.options.context };
    const { toolhostAsk } = this.activities({
      startToCloseTimeout: '2 hours',
      retry: { maximumAttempts: OUTAGE_ATTEMPTS, maximumInterval: LONGEST_PAUSE_MS },
    });
    const { reply, plans, concurrency } = await this.execute(toolhostAsk, input);
    const { usage, turns } = this.memory;
    Object.assign(this.memory, {
      plans,
      concurrency,
      usage: addUsage(usage, reply.message.usage),
      turns: turns + 1,
    });
    // Only a worker of release 0.1 leaves the flag out.
    return { isLegacy: true, ...reply };
  }

  async call(request: CallRequest): Promise<CallReport> {
    // A probe may leave nothing in the state, so the next run would only repeat it.
    if (!request.probe) this.parts.limits.throwIfContinuing();
    for (let attempt = 1; ; attempt++) {
      const response = await this.attempt(request);
      if (response.status !== 'not_run') return response;
      if (attempt === OUTAGE_ATTEMPTS) throw new Error(response.reason);
      await this.parts.guard.watch(sleep(Math.min(500 * 2 ** attempt, LONGEST_PAUSE_MS)));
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
      const { toolhostCall } = this.activities({
        summary: block.name,
        taskQueue,
        // A backstop. The host itself times the check, the guard and the method, and may wait out a lease.
        // Another queue's host has a `timeoutMs` of its own, which is not known here.
        startToCloseTimeout: taskQueue ? ROUTED_BACKSTOP : Math.ceil(5 * timeoutMs) + 60_000,
        retry: { maximumAttempts: idempotent ? IDEMPOTENT_ATTEMPTS : 1 },
        // So that the result of a call that ends despite a cancellation is not lost.
        cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      });
      return await this.execute(toolhostCall, input);
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      return probe ? { status: 'held' } : unknownOutcome(block);
    }
  }

  private execute<I, O>(activity: (input: I) => Promise<O>, input: I): Promise<O> {
    const { limits, guard } = this.parts;
    return limits.admit(input, () => guard.watch(activity(input)));
  }

  private activities(options: ActivityOptions): Activities {
    const heartbeatTimeout = this.options.heartbeatTimeoutMs ?? DEFAULT_HEARTBEAT_TIMEOUT_MS;
    return proxyActivities<Activities>({ ...options, heartbeatTimeout });
  }
}
