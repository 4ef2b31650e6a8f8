import { ActivityFailure, ApplicationFailure, condition } from '@temporalio/workflow';
import { isRecord, messageOf, quote, ResumeError } from '../../../core';
import type { RunError, LoopState } from '../../../core';
import { continuedState, drive, pendingCalls, readState } from '../../../run';
import type { Continuation } from '../../../run';
import type { ConversationStatus } from '../types';
import type { ActivityPorts } from './activity-ports';
import type { Transcript } from './transcript';

const CONTINUATION_KEYS = ['message', 'decisions', 'pending', 'params'];

type Standing = Omit<ConversationStatus, 'pending' | 'usage'>;
const RUNNING: Standing = { status: 'running', text: '' };

/** Hands a conversation to the loop whenever it can go on, and takes what arrives in between. */
export class DurableRun {
  private standing = RUNNING;
  /** Decisions that came while the loop was at work on an earlier state. */
  private late: Continuation[] = [];

  constructor(
    private state: LoopState,
    private readonly ports: ActivityPorts,
    private readonly transcript: Transcript,
  ) {}

  /** Where it stands now. */
  get status(): ConversationStatus {
    const pending = this.standing.status === 'cancelled' ? [] : pendingCalls(this.state);
    return { ...this.standing, pending, usage: this.ports.usage };
  }

  /** Throws unless {@link resume} can take this now. It changes nothing. */
  check(continuation: Continuation): void {
    const keys = isRecord(continuation) ? Object.keys(continuation) : [''];
    if (!keys.every((key) => CONTINUATION_KEYS.includes(key))) {
      throw new TypeError('resume takes { message?, decisions?, pending?, params? }.');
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
    if (settled !== undefined)
      throw new ResumeError('NO_SUCH_CALL', `The call ${quote(settled)} is already settled.`);
  }

  /** Takes decisions, a message or a retry. */
  resume(continuation: Continuation): void {
    this.state = continuedState(this.state, continuation, false);
    this.late.push(continuation);
    this.standing = RUNNING;
  }

  /** Goes on until a turn has ended and nothing has come for `keepOpenMs`. */
  async finish(keepOpenMs: number): Promise<ConversationStatus> {
    try {
      while (this.isRunning) {
        await this.advance();
        if (this.standing.status === 'needs_approval') await condition(() => this.isRunning);
        else if (!this.isRunning && keepOpenMs > 0)
          await condition(() => this.isRunning, keepOpenMs);
      }
    } catch (error) {
      if (this.ports.signal?.aborted) this.standing = { status: 'cancelled', text: '' };
      throw error;
    }
    const { status, error } = this.standing;
    if (status === 'failed') throw ApplicationFailure.nonRetryable(error, 'RunError');
    return this.status;
  }

  private get isRunning(): boolean {
    return this.standing.status === 'running';
  }

  private async advance(): Promise<void> {
    this.late = [];
    const outcome = await drive(this.state, this.ports).catch((error: RunError) => error);
    this.state = readState(outcome.state);
    this.transcript.setMessages(outcome.messages);
    if (this.ports.signal?.aborted) throw this.ports.signal.reason;
    this.standing =
      outcome instanceof Error
        ? { status: 'failed', text: '', error: reasonOf(outcome.cause) }
        : { status: outcome.status, text: outcome.text };
    for (const continuation of this.late.splice(0)) this.resume(continuation);
  }
}

/** What went wrong, without the "Activity task failed" that Temporal wraps it in. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof ActivityFailure ? error.cause : error);
}
