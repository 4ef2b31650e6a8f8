import {
  ActivityFailure,
  allHandlersFinished,
  ApplicationFailure,
  condition,
} from '@temporalio/workflow';
import { isRecord, messageOf, quote, ResumeError } from '../../../core';
import type { LoopState, RunError } from '../../../core';
import { continuedState, drive, pendingCalls, readState } from '../../../run';
import type { Continuation } from '../../../run';
import type { ConversationOptions, ConversationStatus } from '../protocol';
import { ActivityPorts } from './activity-ports';
import type { PortsMemory, RunParts } from './activity-ports';
import { handOver } from './handover';
import type { Phase, Snapshot } from './handover';

const CONTINUATION_KEYS = ['message', 'decisions', 'pending', 'params'];
const RUNNING: Phase = { status: 'running', text: '' };

/** Runs the loop whenever the conversation can go on, and takes the updates that arrive in between. */
export class DurableRun {
  /** The conversation goes on in the workflow's next run. */
  hasHandedOver = false;
  /** The workflow function has returned, though Temporal may not know it yet. */
  private isClosed = false;
  private state: LoopState;
  private phase: Phase;
  private readonly maxTurns: number;
  private readonly ports: ActivityPorts;
  /** Decisions that came while the loop was at work on an earlier state. */
  private late: Continuation[] = [];

  /** `early` holds the updates that were accepted, but do not fit the state yet. See {@link receive}. */
  constructor(
    start: Pick<Snapshot, 'state' | 'maxTurns'> & { phase?: Phase; memory?: PortsMemory },
    private readonly options: ConversationOptions,
    private readonly parts: RunParts,
    private readonly early: Continuation[],
  ) {
    this.state = start.state;
    this.phase = start.phase ?? RUNNING;
    this.maxTurns = start.maxTurns;
    this.ports = new ActivityPorts(options, parts, start.memory);
  }

  /** Where it stands now. */
  get status(): ConversationStatus {
    const pending = this.phase.status === 'cancelled' ? [] : pendingCalls(this.state);
    return { ...this.phase, pending, usage: this.ports.memory.usage };
  }

  /** Whether the loop is at work, or about to be. */
  get isRunning(): boolean {
    return this.phase.status === 'running';
  }

  /** Throws unless the conversation can take this now. It changes nothing. */
  check(continuation: Continuation): void {
    const keys = isRecord(continuation) ? Object.keys(continuation) : [''];
    if (!keys.every((key) => CONTINUATION_KEYS.includes(key))) {
      throw new TypeError('resume takes { message?, decisions?, pending?, params? }.');
    }
    if (this.isClosed) {
      throw new ResumeError('CLOSED', 'The conversation has closed, and takes nothing more.');
    }
    const ids = Object.keys(continuation.decisions ?? {});
    // An empty one would be kept for later, and then carry the run past `maxTurns` or a failure.
    if (this.isRunning && (ids.length === 0 || keys.length > 1)) {
      throw new ResumeError(
        'RUNNING',
        'The conversation is running, and takes only decisions. Wait for it first.',
      );
    }
    continuedState(this.state, continuation, false);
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
  receive(continuation: Continuation): void {
    if (this.early.length === 0 && this.fits(continuation)) this.apply(continuation);
    else this.early.push(continuation);
  }

  /** Goes on until a turn has ended and nothing has come for `keepOpenMs`. */
  async finish(): Promise<ConversationStatus> {
    const { limits } = this.parts;
    try {
      while (this.isRunning || limits.isContinuing || (await this.waitForWork())) {
        for (const continuation of this.early.splice(0)) this.apply(continuation);
        if (limits.isDue || limits.isContinuing) await this.continueAsNew();
        limits.isRequested &&= this.isRunning;
        if (this.isRunning) await this.advance();
      }
    } catch (error) {
      if (this.ports.signal?.aborted) this.phase = { status: 'cancelled', text: '' };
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

  private apply(continuation: Continuation): void {
    this.state = continuedState(this.state, continuation, false);
    this.late.push(continuation);
    this.phase = RUNNING;
    this.parts.limits.hasProgressed = true;
  }

  /** Waits at a pause, and says whether the workflow should stay open. */
  private async waitForWork(): Promise<boolean> {
    const { keepOpenMs = 0 } = this.options;
    const hasWork = (): boolean =>
      this.isRunning || this.early.length > 0 || this.parts.limits.isRequested;
    if (this.phase.status === 'needs_approval') await condition(hasWork);
    else if (keepOpenMs > 0) await condition(hasWork, keepOpenMs);
    return hasWork();
  }

  private async advance(): Promise<void> {
    const { ports, parts } = this;
    this.late = [];
    ports.maxTurns = this.maxTurns - ports.memory.turns;
    const outcome = await drive(this.state, ports).catch((error: RunError) => error);
    this.state = readState(outcome.state);
    parts.transcript.setMessages(outcome.messages);
    if (ports.signal?.aborted) throw ports.signal.reason;
    if (!parts.limits.isContinuing) {
      ports.memory.turns = 0;
      this.phase =
        outcome instanceof Error
          ? { status: 'failed', text: '', error: reasonOf(outcome.cause) }
          : { status: outcome.status, text: outcome.text };
    }
    for (const continuation of this.late.splice(0)) this.apply(continuation);
  }

  /** Returns only if the run may not continue as new, as when it replays an older history. */
  private async continueAsNew(): Promise<void> {
    // An update's result must be recorded first. This also throws if the workflow was cancelled.
    await condition(allHandlersFinished);
    if (!this.parts.limits.decide()) return;
    this.hasHandedOver = true;
    const { state, phase, maxTurns, ports } = this;
    await handOver(this.options, { state, phase, maxTurns, memory: ports.memory }, this.parts);
  }
}

/** What went wrong, without the "Activity task failed" that Temporal wraps it in. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof ActivityFailure ? error.cause : error);
}
