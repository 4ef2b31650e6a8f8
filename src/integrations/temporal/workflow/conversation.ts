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
import {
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
import { upgradeOpening, upgradeParams, upgradeUpdate } from '../replay/recorded';
import { checkBeforeOpening } from '../replay/rules';
import { newMemory } from './ports/activity-ports';
import { refuseLossyContext } from './child';
import { DurableRun } from './durable-run';
import { restore } from './handover';
import type { Handover, Snapshot } from './handover';
import { reasonOf } from './phase';
import type { Phase } from './phase';
import { RunParts } from './run-parts';
import { pageIn } from './transcript';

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
  private readonly parts: RunParts;
  private openingPhase: Phase = { status: 'running', text: '' };
  private owner: Owner | null = null;
  private readonly handover: Handover | undefined;
  private run: DurableRun | undefined;

  constructor(private readonly input: ConversationInput & { handover?: Handover }) {
    const { params: _, handover, ...options } = input ?? {};
    this.handover = handover;
    this.parts = new RunParts(options);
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
    this.answer(QUERY.hasResults, (ids: string[]) => this.run?.hasResults(ids) ?? false);
    setHandler(defineSignal(CONTINUE_SIGNAL), () => void (limits.isRequested = true));
    setHandler(
      defineUpdate<void, [ResumeUpdate]>(RESUME_UPDATE),
      (update) => this.receive(update),
      { validator: (update) => this.validate(update) },
    );
  }

  /** The conversation, ready to run. */
  async open(): Promise<DurableRun> {
    const { handover, parts } = this;
    try {
      const start = await (handover ? restore(handover, parts) : this.begin());
      this.run = new DurableRun(start, parts);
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

  /** Asks a worker for the tools, the owner and the settings of a new conversation. */
  private async begin(): Promise<Snapshot> {
    const { options } = this.parts;
    const given = this.input.params;
    checkBeforeOpening(options);
    // Only a workflow that calls this function itself can give anything but JSON.
    refuseLossyContext(options);
    const recorded = await toolhostOpen(options, originOfRun()).catch((error: unknown) => {
      const { type, details } = ((error as Error).cause ?? {}) as ApplicationFailure;
      if (type === USED_ID) this.owner = { earlierRunId: details?.[0] as string | undefined };
      // Params that were passed as options are better explained as missing params.
      if (!isCancellation(error)) startState('', undefined, given, []);
      throw error;
    });
    const opening = upgradeOpening(recorded);
    const { principal, hostTools, settings } = opening;
    this.owner = { principal, isUnknown: settings.isOwnerUnknown };
    const params = upgradeParams(given, opening);
    checkParams(params);
    const state = startState(uuid4(), principal, params, hostTools.tools);
    return { state, memory: newMemory(opening, params) };
  }

  private get isMoving(): boolean {
    if (this.run) return this.run.hasHandedOver;
    return this.handover !== undefined && this.openingPhase.status === 'running';
  }

  private mark(isClosed = false): RunMark {
    const { run, handover, parts } = this;
    if (!run && handover?.source) return handover.source;
    const { clientMark, leftBehind } = parts.transcript;
    if (!run || !isClosed) return { ...clientMark, leftBehind };
    return { edition: 0, length: run.finalEntries.length, isFinal: true, leftBehind };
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
    const received = { continuation: upgradeUpdate(continuationOf(update)), at: Date.now() };
    if (this.run) this.run.receive(received);
    else this.parts.early.push(received);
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
