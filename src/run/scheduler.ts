import type { AnsweredCall, Call, CallEvent, CallRecord, Review, ToolTraits } from '../core';
import { transition } from '../core';
import type { CallPorts } from './ports';

/** What a run adds to the scheduling of its calls. `respond` has no run, and sets none of these. */
export interface SchedulerOptions {
  /** A call that needs approval may be left pending. */
  canWait?: boolean;
  /** The calls come from a stored state. */
  resumed?: boolean;
  /** Awaited before calls begin, with those calls marked as started, so that a crash cannot hide them. */
  checkpoint?(calls: Call[]): Promise<void>;
}

type OnCleared = (review: Review) => Promise<void>;

/** Runs the calls of one reply: side by side where it may, and in reply order where it must. */
export class Scheduler {
  /** The calls as they stand now. */
  readonly calls: Call[];
  /** By position, the calls that were answered here. */
  readonly records: (CallRecord | undefined)[] = [];
  private readonly inFlight = new Set<Promise<void>>();
  /** The positions of the calls that were marked as started here, and not by another process. */
  private readonly startedHere = new Set<number>();
  private failure: { cause: unknown } | undefined;
  /** The kind of earlier call that is waiting for approval, if any is. */
  private blockedBy: 'parallel' | 'sequential' | undefined;
  private checkpointedUpTo = -1;
  private hasUnsavedResult = false;

  constructor(
    calls: readonly Call[],
    private readonly ports: CallPorts,
    private readonly options: SchedulerOptions,
  ) {
    this.calls = [...calls];
  }

  /** Runs what can run. If a port fails, the calls under way finish first, and their results are kept. */
  async run(): Promise<void> {
    try {
      for (let at = 0; at < this.calls.length && !this.mustStop; at++) await this.schedule(at);
    } catch (cause) {
      this.failure ??= { cause };
    }
    await Promise.all(this.inFlight);
    // Each call that began here has its result by now, so the others never began.
    for (const at of this.startedHere) this.apply(at, { type: 'cancel_start' });
    if (this.failure) throw this.failure.cause;
  }

  /** Gives a call its result. */
  answer(at: number, answer: Omit<AnsweredCall, 'status'>, durationMs = 0): void {
    const { result, outcome, repairs } = answer;
    const { id, name, input } = this.call(at).block;
    this.apply(at, { type: 'answer', result });
    this.hasUnsavedResult = true;
    this.records[at] = { id, name, input, repairs, outcome, durationMs };
    this.ports.emit?.({ type: 'tool_result', id, name, outcome, result });
  }

  /** Emits a call's `tool_call` event. */
  announce(at: number): void {
    const { id, name, input } = this.call(at).block;
    this.ports.emit?.({ type: 'tool_call', id, name, input });
  }

  private get mustStop(): boolean {
    return this.failure !== undefined || this.ports.signal?.aborted === true;
  }

  private async schedule(at: number): Promise<void> {
    const call = this.call(at);
    if (call.stage === 'answered') return;
    const traits = this.traits(at);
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

  private mayOvertake({ decision }: Call, { readOnly, sequential }: ToolTraits): boolean {
    if (decision?.approved === false) return true;
    return !sequential && (readOnly || (decision !== undefined && this.blockedBy === 'parallel'));
  }

  private block({ sequential }: ToolTraits): void {
    this.blockedBy = sequential ? 'sequential' : (this.blockedBy ?? 'parallel');
  }

  // One checkpoint covers this call and the neighbours that will start along with it.
  private async startAtOnce(at: number): Promise<void> {
    if (at > this.checkpointedUpTo && this.options.checkpoint) {
      let last = at;
      while (!this.blockedBy && this.startsFreely(last) && this.startsFreely(last + 1)) last += 1;
      for (let index = at; index <= last; index++) this.markStarted(index, {});
      await this.checkpoint(last);
    }
    if (!this.mustStop) void this.attempt(at, {});
  }

  private startsFreely(at: number): boolean {
    if (at >= this.calls.length) return false;
    const { requiresApproval, sequential } = this.traits(at);
    return !requiresApproval && !sequential;
  }

  // Whether later calls may start is known only once this one is cleared, answered or pending.
  private async startOnceCleared(at: number, traits: ToolTraits): Promise<void> {
    // A person may take long to answer, and a crash meanwhile must not lose what is done.
    if (this.ports.hasApprover && this.hasUnsavedResult) await this.checkpoint(at);
    const wasCleared = await new Promise<boolean>((proceed) => {
      const onCleared: OnCleared = async (review) => {
        this.markStarted(at, review);
        await this.checkpoint(at);
        proceed(true);
      };
      void this.attempt(at, { onCleared }).then(() => proceed(false));
    });
    if (!wasCleared && this.call(at).stage !== 'answered') this.block(traits);
  }

  private markStarted(at: number, review: Review): void {
    if (this.call(at).stage !== 'started') this.startedHere.add(at);
    this.apply(at, { type: 'start', ...review });
  }

  private async checkpoint(upTo: number): Promise<void> {
    this.checkpointedUpTo = upTo;
    this.hasUnsavedResult = false;
    await this.options.checkpoint?.([...this.calls]);
  }

  private attempt(at: number, how: { probe?: true; onCleared?: OnCleared }): Promise<void> {
    const task = this.perform(at, how.probe, how.onCleared).then(
      () => void this.inFlight.delete(task),
      (cause: unknown) => {
        this.failure ??= { cause };
        this.inFlight.delete(task);
      },
    );
    this.inFlight.add(task);
    return task;
  }

  private async perform(at: number, probe?: true, onCleared?: OnCleared): Promise<void> {
    const { ports } = this;
    const marked = this.call(at);
    // To the pipeline, `started` means that an earlier attempt may have run.
    const call = this.startedHere.has(at) ? transition(marked, { type: 'cancel_start' }) : marked;
    const { id, name } = call.block;
    const { canWait, resumed } = this.options;
    if (!probe) this.announce(at);
    const begun = ports.now();
    const report = await ports.call(
      { call, probe, canWait, resumed },
      {
        onCleared,
        onAsk: (question) => ports.emit?.({ type: 'approval', ...question }),
        onProgress: (message) => ports.emit?.({ type: 'progress', id, name, message }),
      },
    );
    if (report.status === 'answered') this.answer(at, report, ports.now() - begun);
    else if (report.status === 'pending') {
      if (probe) this.announce(at);
      this.apply(at, { type: 'ask', reviewedInput: report.input });
      ports.emit?.({ type: 'approval', id, name, input: report.input });
    } else if (report.claimedElsewhere) {
      this.apply(at, { type: 'start' });
      this.startedHere.delete(at);
    }
  }

  // A call that was put up for approval still needs it, whatever a later deploy says of its tool.
  private traits(at: number): ToolTraits {
    const { block, reviewedInput, decision } = this.call(at);
    const traits = this.ports.traits(block.name);
    return reviewedInput || decision ? { ...traits, requiresApproval: true } : traits;
  }

  private call(at: number): Call {
    return this.calls[at] as Call;
  }

  private apply(at: number, event: CallEvent): void {
    this.calls[at] = transition(this.call(at), event);
  }
}
