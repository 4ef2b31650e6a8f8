import type { AnsweredCall, CallRecord, Clearance, OpenCall, ToolTraits } from '../core';
import { withoutUndefined } from '../core';
import type { CallPorts } from './ports';

/** How a batch stands to the run around it. `respond` has no run, and sets none of these. */
export interface BatchSetting {
  /** A call that needs approval may be left pending. */
  canWait?: boolean;
  /** The calls come from a stored state. */
  resumed?: boolean;
  /** Awaited before calls start, with those calls marked, so that a crash cannot hide them. */
  checkpoint?(calls: OpenCall[]): Promise<void>;
}

/** Runs the calls of one reply: side by side where it may, and in reply order where it must. */
export class Batch {
  /** The calls as they stand now. */
  readonly calls: OpenCall[];
  /** By position, the calls that were answered here. */
  readonly records: (CallRecord | undefined)[] = [];
  private readonly running = new Set<Promise<void>>();
  private failure: { cause: unknown } | undefined;
  /** An earlier call is waiting for approval; `inOrder` if a sequential call is waiting. */
  private blocked: false | 'waiting' | 'inOrder' = false;
  private announcedUpTo = -1;
  private hasUnsavedResult = false;
  /** By position, whether a call may have begun in another process. */
  private readonly startedElsewhere: (true | undefined)[];

  constructor(
    calls: readonly OpenCall[],
    private readonly ports: CallPorts,
    private readonly setting: BatchSetting,
  ) {
    this.calls = [...calls];
    this.startedElsewhere = calls.map(({ started }) => started);
  }

  /** Runs what can run. If a port fails, the calls under way finish first, and their results are kept. */
  async run(): Promise<void> {
    try {
      for (let at = 0; at < this.calls.length && !this.mustStop; at++) await this.schedule(at);
    } catch (cause) {
      this.failure ??= { cause };
    }
    await Promise.all(this.running);
    // A call that began has a result, so the others are known not to have begun here.
    this.calls.forEach(
      (call, at) => call.result || this.update(at, { started: this.startedElsewhere[at] }),
    );
    if (this.failure) throw this.failure.cause;
  }

  /** Gives a call its result. */
  answer(
    at: number,
    { result, outcome, repairs }: Omit<AnsweredCall, 'status'>,
    durationMs = 0,
  ): void {
    const { id, name, input } = this.call(at).block;
    this.update(at, { result });
    this.hasUnsavedResult = true;
    this.records[at] = { id, name, input, repairs, outcome, durationMs };
    this.ports.emit?.({ type: 'tool_result', id, name, outcome, result });
  }

  /** Tells the listener of a call. */
  mention(at: number): void {
    const { id, name, input } = this.call(at).block;
    this.ports.emit?.({ type: 'tool_call', id, name, input });
  }

  private get mustStop(): boolean {
    return this.failure !== undefined || this.ports.signal?.aborted === true;
  }

  private async schedule(at: number): Promise<void> {
    const call = this.call(at);
    if (call.result) return;
    const traits = this.traits(at);
    const isUndecided = call.shown && !call.decision && !this.ports.hasApprover;
    if (isUndecided || (this.blocked && !this.mayOvertake(call, traits))) {
      // So that one pause shows every call of the reply that needs approval.
      if (traits.gated && !call.shown && !call.started) await this.attempt(at, { probe: true });
      return this.block(traits);
    }

    const slots = traits.sequential ? 1 : this.ports.concurrency;
    while (this.running.size >= slots) await Promise.race(this.running);
    if (this.mustStop) return;
    if (traits.gated) await this.startGated(at, traits);
    else await this.startPlain(at);
    if (traits.sequential) await Promise.all(this.running);
  }

  private mayOvertake({ decision }: OpenCall, { readOnly, sequential }: ToolTraits): boolean {
    if (decision?.approved === false) return true;
    return !sequential && (readOnly || (decision !== undefined && this.blocked === 'waiting'));
  }

  private block({ sequential }: ToolTraits): void {
    this.blocked = sequential ? 'inOrder' : this.blocked || 'waiting';
  }

  private async startPlain(at: number): Promise<void> {
    if (at > this.announcedUpTo && this.setting.checkpoint) {
      let last = at;
      const isPlain = (index: number): boolean =>
        !this.traits(index).gated && !this.traits(index).sequential;
      while (!this.blocked && isPlain(last) && last + 1 < this.calls.length && isPlain(last + 1))
        last += 1;
      for (let index = at; index <= last; index++) this.update(index, { started: true });
      await this.checkpoint(last);
    }
    if (!this.mustStop) void this.attempt(at, {});
  }

  // Whether later calls may start is known only once this one is cleared, answered or pending.
  private async startGated(at: number, traits: ToolTraits): Promise<void> {
    // A person may take long to answer, and a crash meanwhile must not lose what is done.
    if (this.ports.hasApprover && this.hasUnsavedResult) await this.checkpoint(at);
    const wasCleared = await new Promise<boolean>((proceed) => {
      const onCleared = async (clearance: Clearance): Promise<void> => {
        this.update(at, { ...clearance, started: true });
        await this.checkpoint(at);
        proceed(true);
      };
      void this.attempt(at, { onCleared }).then(() => proceed(false));
    });
    if (!wasCleared && !this.call(at).result) this.block(traits);
  }

  private async checkpoint(upTo: number): Promise<void> {
    this.announcedUpTo = upTo;
    this.hasUnsavedResult = false;
    await this.setting.checkpoint?.([...this.calls]);
  }

  private attempt(
    at: number,
    how: { probe?: true; onCleared?: (clearance: Clearance) => Promise<void> },
  ): Promise<void> {
    const task = this.perform(at, how.probe, how.onCleared).then(
      () => void this.running.delete(task),
      (cause: unknown) => {
        this.failure ??= { cause };
        this.running.delete(task);
      },
    );
    this.running.add(task);
    return task;
  }

  private async perform(
    at: number,
    probe: true | undefined,
    onCleared: ((clearance: Clearance) => Promise<void>) | undefined,
  ): Promise<void> {
    const { ports } = this;
    const { block, key, shown, decision } = this.call(at);
    const { id, name } = block;
    const { canWait, resumed } = this.setting;
    if (!probe) this.mention(at);
    const begun = ports.now();
    const report = await ports.call(
      {
        block,
        key,
        shown,
        decision,
        probe,
        canWait,
        resumed,
        interrupted: this.startedElsewhere[at],
      },
      {
        onCleared,
        onAsk: (call) => ports.emit?.({ type: 'approval', ...call }),
        onProgress: (message) => ports.emit?.({ type: 'progress', id, name, message }),
      },
    );
    if (report.status === 'answered') this.answer(at, report, ports.now() - begun);
    if (report.status === 'held' && report.claimedElsewhere) this.startedElsewhere[at] = true;
    if (report.status !== 'pending') return;
    if (probe) this.mention(at);
    this.update(at, { shown: report.input });
    ports.emit?.({ type: 'approval', id, name, input: report.input });
  }

  // A call that was put up for approval stays gated, whatever a later deploy says of its tool.
  private traits(at: number): ToolTraits {
    const { block, shown, decision } = this.call(at);
    const traits = this.ports.traits(block.name);
    return shown || decision ? { ...traits, gated: true } : traits;
  }

  private call(at: number): OpenCall {
    return this.calls[at] as OpenCall;
  }

  private update(at: number, change: Partial<OpenCall>): void {
    this.calls[at] = withoutUndefined({ ...this.call(at), ...change });
  }
}
