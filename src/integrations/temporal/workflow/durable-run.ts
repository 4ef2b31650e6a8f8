import {
  allHandlersFinished,
  ApplicationFailure,
  condition,
  isCancellation,
} from '@temporalio/workflow';
import { quote, ResumeError } from '../../../core';
import type { JsonObject, LoopState, RunError } from '../../../core';
import { continuedState, drive, hasWaitTool, pendingCalls } from '../../../run';
import { readOwnState, runningCalls, withAnswers } from '../../../run';
import type { Continuation } from '../../../run';
import { checkShape } from '../protocol';
import type { ConversationStatus, Shown } from '../protocol';
import { withRecordedCalls } from '../replay/recorded';
import { applies } from '../replay/rules';
import { ActivityPorts } from './ports/activity-ports';
import { finalMessages } from './final-messages';
import { handOver } from './handover';
import type { Snapshot } from './handover';
import { lightened } from './lighten';
import { OpenCalls } from './open-calls';
import { phaseOf } from './phase';
import type { Phase } from './phase';
import { ToolsChanged } from './ports/request-port';
import type { Received, RunParts } from './run-parts';

// Claude chooses how long it waits, and Temporal refuses a timer that is out of its range.
const LONGEST_TIMER_MS = 365 * 86_400_000;
const RUNNING: Phase = { status: 'running', text: '' };

/** Runs the loop whenever the conversation can go on, and takes the updates that arrive in between. */
export class DurableRun {
  /** The conversation goes on in the workflow's next run. */
  hasHandedOver = false;
  /** The workflow function has returned, though Temporal may not know it yet. */
  private isClosed = false;
  private state: LoopState;
  private phase: Phase;
  private readonly ports: ActivityPorts;
  private readonly open: OpenCalls;
  /** Decisions and results that came while the loop was at work on an earlier state. */
  private late: Received[] = [];

  constructor(
    { state, phase = RUNNING, memory, inbox }: Snapshot,
    private readonly parts: RunParts,
  ) {
    this.state = state;
    this.phase = phase;
    this.ports = new ActivityPorts(parts, memory);
    this.open = new OpenCalls(memory, inbox);
  }

  /** Where it stands now. */
  get status(): ConversationStatus {
    const { phase, state } = this;
    const { usage, recoveries } = this.ports.memory;
    if (phase.status === 'cancelled') return { ...phase, pending: [], usage };
    const running = runningCalls(state);
    return {
      ...phase,
      pending: pendingCalls(state),
      ...(running.length > 0 && { running }),
      ...(recoveries && { recoveries }),
      usage,
    };
  }

  /** What a client reads once the workflow has closed: a header, then each message. */
  get finalEntries(): readonly unknown[] {
    const state = this.ports.currentState?.() ?? this.state;
    const messages = finalMessages(state, this.state, this.ports.calls, this.open.work);
    return [{}, ...this.parts.transcript.withEarlier(state, messages)];
  }

  /** Whether a step that was only replayed may have left commands to send. A late result can, at any time. */
  get mayHaveCommands(): boolean {
    return this.isRunning || hasWaitTool(this.state) || this.parts.transcript.leftBehind.length > 0;
  }

  /** Whether the loop is at work, or about to be. */
  private get isRunning(): boolean {
    return this.phase.status === 'running';
  }

  /** What the result of the call with this id may show. */
  shownFor(id: string): Shown {
    return this.ports.shownFor(this.ports.currentState?.() ?? this.state, id);
  }

  /** Whether each of these calls has had its result, so that another would be ignored. */
  hasResults(ids: string[]): boolean {
    return this.open.hasResults(this.state, ids);
  }

  /** Throws unless the conversation can take this now. It changes nothing. */
  check(continuation: Continuation): void {
    checkShape(continuation);
    if (this.isClosed || this.phase.status === 'cancelled') {
      throw new ResumeError('CLOSED', 'The conversation has closed, and takes nothing more.');
    }
    const { results = {}, ...rest } = continuation;
    const ids = Object.keys(continuation.decisions ?? {});
    const isEmpty = ids.length + Object.keys(results).length === 0;
    // An empty one would be kept for later, and then carry the run past `maxTurns` or a failure.
    if (this.isRunning && (isEmpty || Object.keys(rest).some((key) => key !== 'decisions'))) {
      throw new ResumeError(
        'RUNNING',
        'The conversation is running, and takes only decisions and results. Wait for it first.',
      );
    }
    continuedState(this.state, rest, false);
    this.open.check(this.state, this.ports.calls.begun, results);
    const { pending } = this.status;
    const settled = ids.find((id) => !pending.some((call) => call.id === id));
    if (settled !== undefined) {
      throw new ResumeError('NO_SUCH_CALL', `The call ${quote(settled)} is already settled.`);
    }
  }

  /**
   * Takes an accepted update. A replay delivers it before the activity results of the same workflow
   * task, even if it first ran after them. It then does not fit yet, and waits for the next pause.
   */
  receive(received: Received): void {
    const { early } = this.parts;
    if (early.length === 0 && this.fits(received.continuation)) this.apply(received);
    else early.push(received);
  }

  /** Goes on until a turn has ended, no call is open and nothing has come for `keepOpenMs`. */
  async finish(): Promise<ConversationStatus> {
    const { early, limits } = this.parts;
    try {
      while (this.isRunning || limits.isContinuing || (await this.waitForWork())) {
        for (const received of early.splice(0)) this.apply(received);
        if (limits.isDue || limits.isContinuing) await this.continueAsNew();
        limits.isRequested &&= this.isRunning;
        if (this.isRunning) await this.advance();
      }
    } catch (error) {
      if (!this.ports.signal.aborted) throw error;
      this.phase = { status: 'cancelled', text: '' };
      if (isCancellation(error)) this.hasHandedOver = false;
      // Background activities hear of a cancellation only while the workflow is open.
      if (this.open.work.isBusy) await this.open.work.whenIdle();
      throw error;
    } finally {
      this.isClosed = true;
    }
    const { status, error } = this.phase;
    if (status === 'failed') throw ApplicationFailure.nonRetryable(error, 'RunError');
    return this.status;
  }

  private fits(continuation: Continuation): boolean {
    try {
      this.check(continuation);
      return true;
    } catch {
      return false;
    }
  }

  private apply(received: Received): void {
    const { results = {}, ...rest } = received.continuation;
    const { ports } = this;
    const isAwaited = this.open.take(this.state, ports.calls.begun, results);
    this.parts.limits.hasProgressed = true;
    if (Object.keys(results).length === 0 || Object.keys(rest).length > 0) {
      this.state = continuedState(this.state, rest, false, received.at);
      ports.takeParams(rest.params as JsonObject | undefined);
    } else if (!isAwaited) return;
    if (!this.isRunning) ports.memory.turns = 0;
    if (rest.message !== undefined) ports.memory.recoveries = undefined;
    this.late.push(received);
    this.phase = RUNNING;
  }

  /** Waits at a pause, and says whether the workflow should stay open. */
  private async waitForWork(): Promise<boolean> {
    const { open, parts } = this;
    const { keepOpenMs = 0 } = parts.options;
    const hasWork = (): boolean =>
      this.isRunning ||
      parts.early.length > 0 ||
      parts.limits.isRequested ||
      open.hasEnded(this.state);
    const waitUntil = this.phase.reason === 'waiting' ? this.state.waitUntil : undefined;
    let hasTimedOut = false;
    if (waitUntil !== undefined) {
      const timeoutMs = Math.min(Math.max(Math.ceil(waitUntil - Date.now()), 1), LONGEST_TIMER_MS);
      hasTimedOut = !(await parts.guard.watch(condition(hasWork, timeoutMs)));
    } else if (this.phase.status === 'needs_approval' || runningCalls(this.state).length > 0) {
      await condition(hasWork);
    } else {
      // A method may run on after its call was given a result.
      if (open.work.isBusy) await condition(() => hasWork() || !open.work.isBusy);
      if (keepOpenMs > 0) await condition(hasWork, keepOpenMs);
    }
    // No `resume` starts such a turn, so its requests add to those of the last one.
    if (hasTimedOut || open.hasEnded(this.state)) this.phase = RUNNING;
    return hasWork();
  }

  private async advance(): Promise<void> {
    const { ports, parts, open } = this;
    this.late = [];
    const pass = drive(this.state, ports.forTurn(open.work), open.results);
    const outcome = await pass.catch((error: RunError) => error);
    this.state = withRecordedCalls(readOwnState(outcome.state), ports.memory);
    const isPaused = this.state.calls.length > 0 && !(outcome instanceof Error);
    const { messages } = isPaused ? this.state : withAnswers(this.state);
    parts.transcript.setMessages(this.state, messages);
    ports.endTurn(this.state);
    open.settle(this.state);
    if (ports.signal.aborted) throw ports.signal.reason;
    const hasNewTools = outcome instanceof Error && outcome.cause instanceof ToolsChanged;
    if (!parts.limits.isContinuing && !hasNewTools) this.phase = phaseOf(outcome);
    for (const received of this.late.splice(0)) this.apply(received);
    if (open.hasEnded(this.state)) this.phase = RUNNING;
  }

  /** Returns only if the run may not continue as new after all. */
  private async continueAsNew(): Promise<void> {
    const { ports, open } = this;
    // An update's result must be recorded first. This also throws if the workflow was cancelled.
    await condition(allHandlersFinished);
    if (!this.parts.limits.decide()) return;
    // An activity cannot move to the next run.
    if (open.work.isBusy) await condition(() => !open.work.isBusy && allHandlersFinished());
    this.hasHandedOver = true;
    const { phase } = this;
    const state = applies.lighterHandover(ports.memory)
      ? lightened(this.state, { emit: (event) => ports.hear(event) })
      : this.state;
    const snapshot = { state, phase, memory: ports.memory, inbox: open.inbox };
    await handOver(snapshot, this.parts);
  }
}
