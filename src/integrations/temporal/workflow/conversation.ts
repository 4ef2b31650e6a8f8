import {
  ApplicationFailure,
  defineQuery,
  defineSignal,
  defineUpdate,
  isCancellation,
  proxyActivities,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { isResumeErrorCode, messageOf, noUsage, ResumeError } from '../../../core';
import { startState } from '../../../run';
import type { Continuation } from '../../../run';
import {
  checkKnownOptions,
  checkParams,
  continuationOf,
  CONTINUE_SIGNAL,
  QUERY,
  REPEATED,
  RESUME_UPDATE,
  TRY_AGAIN,
  USED_ID,
  WORKFLOW,
} from '../protocol';
import type {
  Activities,
  ConversationInput,
  ConversationStatus,
  Cursor,
  Origin,
  Owner,
  ResumeUpdate,
  RunMark,
  StatusAnswer,
} from '../protocol';
import { newMemory } from './activity-ports';
import { refuseLossyContext } from './child';
import { DurableRun } from './durable-run';
import { restore } from './handover';
import type { Handover } from './handover';
import { Limits } from './limits';
import { reasonOf } from './phase';
import type { Phase } from './phase';
import { asReleased } from './released-params';
import { ReplayGuard } from './replay-guard';
import { pageIn, Transcript } from './transcript';

const { toolhostOpen } = proxyActivities<Activities>({ startToCloseTimeout: '30 seconds' });

/**
 * The loop as a workflow. Export it from your workflows file, under this name.
 *
 * @example
 * ```ts
 * export { toolhostConversation } from 'toolhost/temporal/workflow';
 * ```
 */
export async function toolhostConversation(input: ConversationInput): Promise<ConversationStatus> {
  return (await new ConversationWorkflow(input).open()).finish();
}

/** Answers queries and updates from the first moment, and creates or restores the conversation. */
class ConversationWorkflow {
  private readonly parts = {
    transcript: new Transcript(),
    limits: new Limits(),
    guard: new ReplayGuard(),
    messageIds: new Set<string>(),
  };
  private readonly early: Continuation[] = [];
  private openingPhase: Phase = { status: 'running', text: '' };
  private owner: Owner | null = null;
  private handover: Handover | undefined;
  private run: DurableRun | undefined;

  constructor(private readonly input: ConversationInput & { handover?: Handover }) {
    this.handover = input?.handover;
    const { transcript, limits } = this.parts;
    this.answer(QUERY.status, () => this.status());
    this.answer(QUERY.owner, () => this.handover?.owner ?? this.owner);
    this.answer(QUERY.mark, (isClosed?: boolean) => this.mark(isClosed));
    this.answer(QUERY.page, (cursor: Cursor) =>
      cursor.isFinal && this.run ? pageIn(this.run.finalEntries, cursor) : transcript.page(cursor),
    );
    this.answer(QUERY.shown, (id: string) =>
      this.isMoving ? null : (this.run?.shownFor(id) ?? {}),
    );
    this.answer(QUERY.hasMessage, (id: string) => this.parts.messageIds.has(id));
    setHandler(defineSignal(CONTINUE_SIGNAL), () => void (limits.isRequested = true));
    setHandler(
      defineUpdate<void, [ResumeUpdate]>(RESUME_UPDATE),
      (update) => this.receive(update),
      { validator: (update) => this.validate(update) },
    );
  }

  /** The conversation, ready to run. */
  async open(): Promise<DurableRun> {
    const { parts, early } = this;
    try {
      const { params, handover, ...options } = this.input;
      if (handover) {
        const snapshot = await restore(handover, parts);
        parts.transcript.restore(snapshot.state, snapshot.earlier);
        for (const id of snapshot.messageIds ?? []) parts.messageIds.add(id);
        this.run = new DurableRun(snapshot, options, parts, early);
      } else {
        checkKnownOptions(options);
        // Only a workflow that calls this function itself can give anything but JSON.
        refuseLossyContext(options);
        const opening = toolhostOpen(options, originOfRun());
        const { principal, tools, maxTurns, settings } = await opening.catch((error: unknown) => {
          const { type, details } = ((error as Error).cause ?? {}) as ApplicationFailure;
          if (type === USED_ID) this.owner = { earlierRunId: details?.[0] as string | undefined };
          // Params that were passed as options are better explained as missing params.
          if (!isCancellation(error)) startState('', undefined, params, []);
          throw error;
        });
        this.owner = { principal, isUnknown: settings?.isOwnerUnknown };
        if (settings) checkParams(params);
        const state = startState(uuid4(), principal, settings ? params : asReleased(params), tools);
        const memory = newMemory(settings, params);
        this.run = new DurableRun({ state, maxTurns, memory }, options, parts, early);
      }
      return this.run;
    } catch (error) {
      if (isCancellation(error)) {
        this.openingPhase = { status: 'cancelled', text: '' };
        throw error;
      }
      this.openingPhase = { status: 'failed', text: '', error: reasonOf(error) };
      // Temporal would take a plain error for a bug, and try the workflow task for ever.
      throw ApplicationFailure.nonRetryable(this.openingPhase.error, 'RunError');
    }
  }

  private get isMoving(): boolean {
    if (this.run) return this.run.hasHandedOver;
    return this.handover !== undefined && this.openingPhase.status === 'running';
  }

  private mark(isClosed = false): RunMark {
    const { run, handover, parts } = this;
    if (run && isClosed) return { edition: 0, length: run.finalEntries.length, isFinal: true };
    return (!run && handover?.source) || parts.transcript.clientMark;
  }

  private status(): StatusAnswer {
    const status = this.run?.status ?? { ...this.openingPhase, pending: [], usage: noUsage() };
    return this.isMoving ? { ...status, status: 'running', isMoving: true } : status;
  }

  private isRepeat(update: ResumeUpdate): boolean {
    return update?.messageId !== undefined && this.parts.messageIds.has(update.messageId);
  }

  private receive(update: ResumeUpdate): void {
    // Two copies in one workflow task may both be validated before either is handled.
    if (this.isRepeat(update)) return;
    if (update.messageId !== undefined) this.parts.messageIds.add(update.messageId);
    if (this.run) this.run.receive(continuationOf(update));
    else this.early.push(continuationOf(update));
  }

  private validate(update: ResumeUpdate): void {
    const { run } = this;
    if (this.isMoving || (run?.mayHaveCommands && this.parts.guard.isUnsafeTask())) {
      const message = 'The conversation is moving to another worker or run. Send this again.';
      throw ApplicationFailure.nonRetryable(message, TRY_AGAIN);
    }
    if (this.isRepeat(update)) {
      throw ApplicationFailure.nonRetryable('This update has arrived before.', REPEATED);
    }
    try {
      if (!run)
        throw new ResumeError('RUNNING', 'The conversation has not begun. Wait for it first.');
      run.check(continuationOf(update));
    } catch (error) {
      // Of an error's own fields, only a failure's `type` reaches the client.
      const { code } = error as { code?: unknown };
      throw isResumeErrorCode(code)
        ? ApplicationFailure.nonRetryable(messageOf(error), code)
        : error;
    }
  }

  private answer<A extends unknown[]>(name: string, handler: (...args: A) => unknown): void {
    setHandler(defineQuery<unknown, A>(name), (...args) => {
      this.parts.guard.noteQuery();
      return handler(...args);
    });
  }
}

// The id and the retries of a workflow that calls the function itself are the app's own affair.
function originOfRun(): Origin | undefined {
  const { workflowType, parent, attempt } = workflowInfo();
  return workflowType === WORKFLOW ? { isChild: parent !== undefined, attempt } : undefined;
}
