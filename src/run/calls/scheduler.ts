import { isUnderWay } from '../../core';
import type { Call, Review, ToolTraits } from '../../core';
import { isWait } from '../background/open-calls';
import type { CallPorts } from '../ports';
import { isDenied, ReplyCalls } from './reply-calls';
import type { AttemptOptions, RunContext } from './reply-calls';

/** Runs the calls of one reply: side by side where it may, and in reply order where it must. */
export class Scheduler {
  readonly reply: ReplyCalls;
  private failure: { cause: unknown } | undefined;
  /** The kind of earlier call that is waiting for approval, if any is. */
  private blockedBy: 'parallel' | 'sequential' | undefined;
  private checkpointedUpTo = -1;

  /** Schedulers that are given the same `inFlight` wait for each other's calls. */
  constructor(
    calls: readonly Call[],
    private readonly ports: CallPorts,
    private readonly context?: RunContext,
    private readonly inFlight = new Set<Promise<void>>(),
  ) {
    this.reply = new ReplyCalls(calls, ports, context);
  }

  /** Runs what can run. If a port fails, the calls under way finish first, and their results are kept. */
  async run(): Promise<void> {
    const { reply } = this;
    try {
      // These were answered as the reply was read, because it was cut off, for example.
      for (const [at, call] of this.context?.isResumed ? [] : reply.calls.entries()) {
        if (call.stage !== 'answered') continue;
        reply.announce(at);
        const { result } = call;
        await reply.refuse(at, { status: 'answered', result, outcome: 'invalid', repairs: [] });
      }
      for (let at = 0; at < reply.calls.length && !this.mustStop; at++) {
        if (this.isDue(at)) await this.schedule(at);
      }
    } catch (cause) {
      this.failure ??= { cause };
    }
    await Promise.all(this.inFlight);
    reply.cancelUnusedStarts();
    if (this.failure) throw this.failure.cause;
  }

  private get mustStop(): boolean {
    return this.failure !== undefined || this.ports.signal?.aborted === true;
  }

  private isDue(at: number): boolean {
    const call = this.reply.get(at);
    if (call.stage === 'answered' || isUnderWay(call)) return false;
    return !this.context || !isWait(this.context.state, call.block);
  }

  /** Starts a call once it may start. Resolves when the next call may be scheduled. */
  async schedule(at: number): Promise<void> {
    const call = this.reply.get(at);
    const traits = this.reply.traits(at);
    const isUndecided = call.stage === 'awaiting_approval' && !this.ports.hasApprover;
    if (isUndecided || (this.blockedBy && !this.mayOvertake(call, traits))) {
      // The probe lets one pause list every call of the reply that needs approval.
      const mayProbe = call.stage !== 'started' && !call.reviewedInput;
      if (traits.requiresApproval && mayProbe) await this.attempt(at, { probe: true });
      return this.block(traits);
    }

    const slots = traits.sequential ? 1 : this.ports.concurrency;
    while (this.inFlight.size >= slots) await Promise.race(this.inFlight);
    if (this.mustStop) return;
    if (traits.requiresApproval) await this.startOnceCleared(at, traits);
    else await this.startAtOnce(at);
    if (traits.sequential) await Promise.all(this.inFlight);
  }

  private mayOvertake(call: Call, { readOnly, sequential }: ToolTraits): boolean {
    if (isDenied(call)) return true;
    if (sequential) return false;
    return readOnly || (call.decision !== undefined && this.blockedBy === 'parallel');
  }

  private block({ sequential }: ToolTraits): void {
    this.blockedBy = sequential ? 'sequential' : (this.blockedBy ?? 'parallel');
  }

  // One checkpoint covers this call and the neighbours that will start along with it.
  private async startAtOnce(at: number): Promise<void> {
    if (at > this.checkpointedUpTo && this.context?.checkpoint) {
      let last = at;
      while (!this.blockedBy && this.startsFreely(last) && this.startsFreely(last + 1)) last += 1;
      for (let index = at; index <= last; index++) {
        if (this.isDue(index)) this.reply.markStarted(index, {});
      }
      await this.checkpoint(last);
    }
    if (!this.mustStop) void this.attempt(at, {});
  }

  private startsFreely(at: number): boolean {
    if (at >= this.reply.calls.length) return false;
    const { requiresApproval, sequential } = this.reply.traits(at);
    return !requiresApproval && !sequential;
  }

  // Whether later calls may start is known only once this one is cleared, answered or pending.
  private async startOnceCleared(at: number, traits: ToolTraits): Promise<void> {
    // A person may take long to answer, and a crash meanwhile must not lose what is done.
    if (this.ports.hasApprover && this.reply.hasUnsavedResult) await this.checkpoint(at);
    const wasCleared = await new Promise<boolean>((proceed) => {
      const onCleared = async (review: Review): Promise<void> => {
        this.reply.markStarted(at, review);
        await this.checkpoint(at);
        proceed(true);
      };
      void this.attempt(at, { onCleared }).then(() => proceed(false));
    });
    if (!wasCleared && this.isDue(at)) this.block(traits);
  }

  private async checkpoint(upTo: number): Promise<void> {
    this.checkpointedUpTo = upTo;
    this.reply.hasUnsavedResult = false;
    await this.context?.checkpoint?.([...this.reply.calls]);
  }

  private attempt(at: number, options: AttemptOptions): Promise<void> {
    const task = this.reply.attempt(at, options).then(
      () => void this.inFlight.delete(task),
      (cause: unknown) => {
        this.failure ??= { cause };
        this.inFlight.delete(task);
      },
    );
    this.inFlight.add(task);
    return task;
  }
}
