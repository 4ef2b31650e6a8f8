import { abortedBeforeStart, failedCall, unknownOutcome } from '../core/call';
import type { AnsweredCall, CallReport, CallRequest, ToolTraits, ToolUse } from '../core/call';
import { isRecord } from '../core/json';
import { Problems } from '../core/problems';
import { messageOf } from '../core/text';
import { Serialiser } from '../result/serialiser';
import { runCall } from './call-path';
import { Catalogue } from './catalogue';
import { checkOptions, EXPECT, wholeNumber } from './check-options';
import type { Caller, HostOptions } from './options';

const HOST_OPTIONS = {
  timeoutMs: EXPECT.duration,
  concurrency: wholeNumber(1),
  maxResultChars: EXPECT.resultSize,
  repair: EXPECT.flag,
  maskErrors: EXPECT.flag,
  onError: EXPECT.callback,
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
} satisfies Record<keyof HostOptions, unknown>;

/** A host's tools and settings: all that one call needs, and nothing of the conversation. */
export class Toolbox {
  readonly catalogue: Catalogue;
  readonly serialiser = new Serialiser();
  readonly timeoutMs: number;
  readonly concurrency: number;
  readonly maxResultChars: number;
  readonly repair: boolean;

  /** Throws one `ToolDefinitionError` that lists every problem, after any already in `problems`. */
  constructor(
    sources: unknown,
    readonly options: HostOptions,
    problems = new Problems(),
  ) {
    checkOptions(options, HOST_OPTIONS, 'ToolHost', problems);
    this.catalogue = new Catalogue(sources, options, problems);
    problems.throwIfAny();
    this.timeoutMs = options.timeoutMs ?? 60_000;
    this.concurrency = options.concurrency ?? 10;
    this.maxResultChars = options.maxResultChars ?? 100_000;
    this.repair = options.repair ?? true;
  }

  /** How the scheduler must treat a call of this name. */
  traits(name: string): ToolTraits {
    const {
      sequential = false,
      readOnly = false,
      needsApproval,
    } = this.catalogue.entries.get(name)?.options ?? {};
    return { sequential, readOnly, gated: Boolean(needsApproval) };
  }

  /** One call of a run. See {@link runCall}. */
  call(request: CallRequest, caller: Caller): Promise<CallReport> {
    return runCall(this, request, caller);
  }

  /** One call outside a run, where nothing can wait or be resumed. It never rejects. */
  answer(block: ToolUse, caller: Caller): Promise<AnsweredCall> {
    return runCall(this, { block, key: block.id }, caller).then(
      (report) => {
        if (report.status === 'answered') return report;
        return 'claimedElsewhere' in report ? unknownOutcome(block) : abortedBeforeStart(block);
      },
      (error: unknown) => {
        process.emitWarning(`The call of ${block.name} could not be approved: ${messageOf(error)}`);
        return failedCall(
          block,
          'error',
          'The approval of this call could not be recorded, so it did not run.',
        );
      },
    );
  }
}
