import {
  abortedBeforeStart,
  checkOptions,
  copyJson,
  EXPECT,
  failedCall,
  isRecord,
  messagesOf,
  Problems,
  quote,
  tokensIn,
  unknownOutcome,
  warn,
  wholeNumber,
  withNote,
} from '../core';
import type {
  AnsweredCall,
  BilledRequest,
  CallHooks,
  CallReport,
  CallRequest,
  Finding,
  HostOptions,
  ToolTraits,
  ToolUse,
} from '../core';
import { Serialiser } from '../output';
import { runCall } from './pipeline';
import { ToolRegistry } from '../tools';
import type { RegisteredTool } from '../tools';
import { isEdited, noteOfEdit } from './approval/edited-input';
import { beginAttempt, timeoutOf } from './attempt';
import type { CallSettings } from './attempt';
import { isAudited, reportCall } from './audit/report';
import { atMostOnce } from './ledger';
import { execute } from './steps/execute';
import { answerWith } from './steps/late-result';
import { withinGrace } from './timers';

const HOST_OPTIONS = {
  timeoutMs: EXPECT.duration,
  approvalTimeoutMs: EXPECT.duration,
  concurrency: wholeNumber(1),
  maxResultChars: EXPECT.resultSize,
  repair: EXPECT.flag,
  whitelist: EXPECT.flag,
  keepNull: EXPECT.flag,
  maskErrors: EXPECT.flag,
  onError: EXPECT.callback,
  onWarning: EXPECT.callback,
  resultGroups: EXPECT.callback,
  middleware: {
    holds: (value: unknown) => Array.isArray(value) && value.every(EXPECT.callback.holds),
    as: 'an array of functions',
  },
  resolve: EXPECT.callback,
  ledger: {
    holds: (value: unknown) =>
      isRecord(value) && [value.claim, value.finish].every(EXPECT.callback.holds),
    as: 'memoryLedger() or postgresLedger(pool)',
  },
  principal: EXPECT.callback,
  toolSearch: {
    holds: (value: unknown) => value === 'bm25' || value === 'regex',
    as: "'bm25' or 'regex'",
  },
  asyncTools: EXPECT.flag,
  onCall: EXPECT.callback,
  onUsage: EXPECT.callback,
} satisfies Record<keyof HostOptions, unknown>;

/** A host's tools and settings: all that one call needs, and nothing of the conversation. */
export class HostRuntime {
  readonly registry: ToolRegistry;
  readonly findings: readonly Finding[];
  readonly serialiser: Serialiser;
  readonly concurrency: number;
  readonly maxResultChars: number;
  private readonly settings: CallSettings;

  /** Throws one `ToolDefinitionError` that lists every problem, after any already in `problems`. */
  constructor(
    sources: unknown,
    readonly options: HostOptions,
    problems = new Problems(),
  ) {
    checkOptions(options, HOST_OPTIONS, 'ToolHost', problems);
    this.registry = new ToolRegistry(sources, options, problems);
    problems.throwIfAny();
    this.findings = problems.findings;
    for (const warning of messagesOf(this.findings, 'warning'))
      warn(options, 'DEFINITION', warning);
    this.serialiser = new Serialiser(options);
    this.concurrency = options.concurrency ?? 10;
    this.maxResultChars = options.maxResultChars ?? 100_000;
    const { registry, serialiser, maxResultChars } = this;
    this.settings = {
      registry,
      serialiser,
      options,
      isAudited: isAudited(options),
      execute: options.ledger ? atMostOnce(options.ledger, execute) : execute,
      overrunning: new Map(),
      maxResultChars,
      repair: options.repair ?? true,
    };
  }

  /** How long each step of a tool may take. With no tool, the host's own setting. */
  timeoutOf(tool: RegisteredTool | undefined): number {
    return timeoutOf(tool, this.options);
  }

  /** How the scheduler must treat a call of this name. */
  traits(name: string): ToolTraits {
    const {
      sequential = false,
      readOnly = false,
      needsApproval,
      approvalTimeoutMs = this.options.approvalTimeoutMs,
      background,
      endsRun,
    } = this.registry.entries.get(name)?.options ?? {};
    return {
      sequential,
      readOnly,
      requiresApproval: Boolean(needsApproval),
      // JSON, in which traits travel, has no Infinity.
      approvalTimeoutMs: approvalTimeoutMs === Infinity ? undefined : approvalTimeoutMs,
      background: background && this.registry.hasAsyncTools,
      endsRun,
    };
  }

  /** One call of a run, of one of the host's tools or of the conversation's `own`. See {@link runCall}. */
  call(request: CallRequest, hooks: CallHooks, own?: RegisteredTool): Promise<CallReport> {
    return runCall(this.settings, request, hooks, own);
  }

  /** One call outside a run, where nothing can wait or be resumed. It never rejects. */
  answer(block: ToolUse, hooks: CallHooks): Promise<AnsweredCall> {
    const request: CallRequest = { call: { stage: 'new', block, key: block.id } };
    const giveUp = (answer: AnsweredCall): Promise<AnsweredCall> =>
      this.report(request, answer, hooks).then(() => answer);
    return this.call(request, { sparesCodeResults: true, ...hooks }).then(
      (report) => {
        if (report.status === 'answered') return report;
        return giveUp(('claimedElsewhere' in report ? unknownOutcome : abortedBeforeStart)(block));
      },
      (error: unknown) => giveUp(unrecordedApproval(this.options, block, error)),
    );
  }

  /** A deferred call's answer, from the value or the `Error` that the app gave. It never rejects. */
  async complete(request: CallRequest, value: unknown, hooks: CallHooks): Promise<AnsweredCall> {
    const edit = await this.editNote(request, hooks);
    return withNote(await answerWith(beginAttempt(this.settings, request, hooks), value), edit);
  }

  /** What Claude is told of an approver's edit to a call. Undefined if there is none. It never rejects. */
  async editNote(request: CallRequest, hooks: CallHooks): Promise<string | undefined> {
    const attempt = beginAttempt(this.settings, request, hooks);
    const input = isEdited(attempt, request.call) ? request.call.decision?.input : undefined;
    return input && noteOfEdit(attempt, input);
  }

  /** Tells `onCall` of a call that was answered outside the pipeline. It never rejects. */
  report(request: CallRequest, answer: AnsweredCall, hooks: CallHooks): Promise<void> {
    const ending = { answer, decision: request.call.decision, durationMs: 0 };
    return reportCall(this.settings, request, hooks, ending);
  }

  /** Tells `onUsage` of a billed request. It never rejects, since the reply is paid for and must not be lost. */
  async reportUsage(request: BilledRequest, signal?: AbortSignal): Promise<void> {
    try {
      await withinGrace(this.options.onUsage?.(copyJson(request)), signal);
    } catch (error) {
      const what = `${tokensIn(request.usage)} tokens of the conversation ${quote(request.conversationId)}`;
      warn(this.options, 'USAGE_FAILED', `onUsage failed for ${what}.`, error);
    }
  }

  /** Does a run inside the `aroundRun` of each middleware. */
  aroundRun<T>(conversationId: string, run: () => Promise<T>): Promise<T> {
    // However often a hook calls `run`, the run happens once.
    let started: Promise<T> | undefined;
    return (this.options.middleware ?? []).reduceRight(
      (inner, layer) => () => layer.aroundRun?.(conversationId, inner) ?? inner(),
      () => (started ??= run()),
    )();
  }
}

/** Answers a call that {@link HostRuntime.call} rejected, where there is no state to resume it from. */
export function unrecordedApproval(
  host: HostOptions,
  block: ToolUse,
  error: unknown,
): AnsweredCall {
  warn(host, 'APPROVAL_FAILED', `The call of ${block.name} could not be approved.`, error);
  const message = 'The approval of this call could not be recorded, so it did not run.';
  return failedCall(block, 'error', message);
}
