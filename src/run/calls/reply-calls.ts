import { isSameJson, failedCall, idOf, transition } from '../../core';
import { unknownOutcome, wouldOverlap } from '../../core';
import type { AnsweredCall, Call, CallEvent, CallRecord, CallReport } from '../../core';
import type { CallRequest, JsonObject, LoopState, Review, ToolTraits } from '../../core';
import { canStayOpen } from '../background/open-calls';
import type { BackgroundWork } from '../background/work';
import type { CallListeners, CallPorts } from '../ports';

/** The run that a reply's calls belong to. `respond` has none. */
export interface RunContext {
  state: LoopState;
  work: BackgroundWork;
  /** The calls come from a stored state, which other processes may be resuming too. */
  isResumed: boolean;
  /** Awaited before calls begin, with those calls marked as started, so that a crash cannot hide them. */
  checkpoint?(calls: Call[]): Promise<void>;
}

/** How to attempt a call. */
export type AttemptOptions = Pick<CallRequest, 'probe'> & Pick<CallListeners, 'onCleared'>;

/** The calls of one reply, and what becomes of each when it is attempted. The scheduler decides when. */
export class ReplyCalls {
  /** The calls as they stand now. */
  readonly calls: Call[];
  /** By position, the calls that were answered here. */
  readonly records: (CallRecord | undefined)[] = [];
  hasUnsavedResult = false;
  /** A method has begun in the background. */
  hasDetached = false;
  /** The positions of the calls that were marked as started here, and not by another process. */
  private readonly startedHere = new Set<number>();
  /** The name of a sequential call that timed out and has not stopped. */
  private overrunning: string | undefined;

  constructor(
    calls: readonly Call[],
    private readonly ports: CallPorts,
    private readonly run: RunContext | undefined,
  ) {
    this.calls = [...calls];
  }

  get(at: number): Call {
    return this.calls[at] as Call;
  }

  /** A call that was put up for approval still needs it, whatever a later deploy says of its tool. */
  traits(at: number): ToolTraits {
    const { block, reviewedInput, decision } = this.get(at);
    const traits = this.ports.traits(block.name);
    return reviewedInput || decision ? { ...traits, requiresApproval: true } : traits;
  }

  markStarted(at: number, review: Review): void {
    if (this.get(at).stage !== 'started') this.startedHere.add(at);
    const request = { call: { ...this.get(at), ...review }, resumed: this.run?.isResumed };
    this.apply(at, { type: 'start', ...review, ...this.ports.startFields?.(request) });
  }

  /** Call it once no attempt is under way: a call that is still marked as started then never began. */
  cancelUnusedStarts(): void {
    for (const at of this.startedHere) this.apply(at, { type: 'cancel_start' });
  }

  /** Gives a call an answer without attempting it. */
  async refuse(at: number, answer: AnsweredCall): Promise<void> {
    const request = this.requestFor(at);
    this.record(at, answer, 0);
    await this.ports.report?.(request, answer);
  }

  /** Emits a call's `tool_call` event. */
  announce(at: number): void {
    const { name, input } = this.get(at).block;
    this.ports.emit?.({ type: 'tool_call', id: idOf(this.get(at)), name, input });
  }

  /** Sends a call down the pipeline. It resolves when the call ends, or goes on in the background. */
  async attempt(at: number, { probe, onCleared }: AttemptOptions): Promise<void> {
    const { ports, run } = this;
    const request = { probe, ...this.requestFor(at) };
    const { call } = request;
    const named = { id: idOf(call), name: call.block.name };
    if (!probe) this.announce(at);
    if (!probe && this.overrunning && call.stage !== 'started' && !isDenied(call)) {
      return this.refuse(at, wouldOverlap(call.block, this.overrunning));
    }

    const begun = ports.now();
    const elapsed = (): number => ports.now() - begun;
    const work = request.background ? run?.work : undefined;
    let onStart: CallListeners['onStart'];
    const started = work && new Promise<string | undefined>((resolve) => (onStart = resolve));
    const attempt = ports.call(request, {
      onCleared,
      onStart,
      onAsk: (question) => ports.emit?.({ type: 'approval', ...question }),
      onProgress: (message) => {
        work?.progress.set(call.key, String(message));
        ports.emit?.({ type: 'progress', ...named, message });
      },
    });
    const report = await (started ? Promise.race([started, attempt]) : attempt);
    if (typeof report === 'object') return this.settle(at, report, probe, elapsed());
    work?.track(call, attempt, elapsed);
    this.hasDetached = true;
    this.apply(at, { type: 'detach' });
    this.apply(at, { type: 'note', note: report });
    ports.emit?.({ type: 'tool_running', ...named });
  }

  private async settle(
    at: number,
    report: CallReport,
    wasProbe: boolean | undefined,
    durationMs: number,
  ): Promise<void> {
    const call = this.get(at);
    const named = { id: idOf(call), name: call.block.name };
    switch (report.status) {
      case 'answered':
        if (report.isStillRunning) this.overrunning = named.name;
        return this.record(at, report, durationMs);
      case 'deferred':
        this.apply(at, { type: 'defer', answerSchema: report.answerSchema });
        this.apply(at, { type: 'note', note: report.note });
        return this.ports.emit?.({ type: 'tool_running', ...named });
      case 'pending': {
        if (wasProbe) this.announce(at);
        // The call may have run before its tool needed approval, so it is too late to ask.
        if (call.stage === 'started') return this.refuse(at, unknownOutcome(call.block));
        const repeat = this.asRepeat(call, report.input);
        if (repeat) return this.refuse(at, repeat);
        this.apply(at, {
          type: 'ask',
          reviewedInput: report.input,
          now: Math.floor(this.ports.now()),
        });
        return this.ports.emit?.({ type: 'approval', ...named, input: report.input });
      }
      case 'held':
        if (!report.claimedElsewhere) return;
        this.markStarted(at, {});
        this.startedHere.delete(at);
    }
  }

  // Claude cannot see that a running call is with an approver, and may try it again.
  private asRepeat({ block, key }: Call, input: JsonObject): AnsweredCall | undefined {
    const earlier = this.run?.state.background ?? [];
    if (earlier.some((calls) => calls.some((call) => call.key === key))) return undefined;
    const first = earlier
      .flat()
      .find(
        (call) =>
          call.stage === 'awaiting_approval' &&
          call.block.name === block.name &&
          isSameJson(call.reviewedInput, input),
      );
    const message = `The same call (${first?.block.id}) is already waiting for approval, and its result will follow. This one did not run.`;
    return first && failedCall(block, 'rejected', message);
  }

  private requestFor(at: number): CallRequest {
    const marked = this.get(at);
    // To the pipeline, `started` means that an earlier attempt may have run.
    const call = this.startedHere.has(at) ? transition(marked, { type: 'cancel_start' }) : marked;
    const { block } = call;
    const { run } = this;
    return {
      // Every call of a reply has a caller, though not every provider names it.
      call: block.caller ? call : { ...call, block: { ...block, caller: { type: 'direct' } } },
      canWait: run !== undefined,
      resumed: run?.isResumed,
      canStayOpen: run !== undefined,
      background: run && canStayOpen(run.state, block) && this.traits(at).background,
      conversationId: run?.state.id,
    };
  }

  private record(at: number, { result, outcome, repairs }: AnsweredCall, durationMs: number): void {
    const { name, input } = this.get(at).block;
    const id = idOf(this.get(at));
    this.apply(at, { type: 'answer', result });
    this.hasUnsavedResult = true;
    this.records[at] = { id, name, input, repairs, outcome, durationMs };
    this.ports.emit?.({ type: 'tool_result', id, name, outcome, result });
  }

  private apply(at: number, event: CallEvent): void {
    this.calls[at] = transition(this.get(at), event);
  }
}

/** Whether a call's decision is a denial, so that answering it runs nothing. */
export function isDenied({ decision }: Call): boolean {
  return decision?.approved === false;
}
