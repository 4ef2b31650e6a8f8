import { ActivityFailure, CancellationScope, log, sleep } from '@temporalio/workflow';
import {
  abortedBeforeStart,
  failedCall,
  idOf,
  messageOf,
  unknownOutcome,
  withNote,
} from '../../../../core';
import type { AnsweredCall, Call, CallReport, CallRequest } from '../../../../core';
import type { CallListeners } from '../../../../run';
import { oversize } from '../../protocol';
import type { CallInput, CallResponse, LateResult, Memory, ToolPlan } from '../../protocol';
import { applies } from '../../replay/rules';
import type { Role } from '../limits';
import { BRIEF, LONGEST_PAUSE_MS, OUTAGE_ATTEMPTS } from '../run-parts';
import type { RunParts } from '../run-parts';

// Unless the tool is idempotent, the later attempts only wait for the worker that had the first.
const CALL_ATTEMPTS = 5;
const REPORT_ATTEMPTS = 5;
// Longer than any timeout that a host can have.
const ROUTED_BACKSTOP = '30 days';

type Report = CallInput & { answer: AnsweredCall };

/** The loop's ports for calls, with each call as an activity. */
export class CallPorts {
  /** The ids of the calls that have begun in this turn, which the state does not show yet. */
  readonly begun = new Set<string>();
  /** By call key, the answers that have come in this turn, which the state may not show yet. */
  readonly answers = new Map<string, AnsweredCall>();
  /** By call key, what Claude is told of each edited call that has begun in this run. */
  private readonly editNotes = new Map<string, string | undefined>();
  private readonly queues: Map<string, string>;

  constructor(
    private readonly parts: RunParts,
    private readonly memory: Memory,
  ) {
    this.queues = new Map(Object.entries(parts.options.toolQueues ?? {}));
  }

  traits(name: string): ToolPlan {
    // A reply brings a plan for each name that it calls, known or not. Of an older call, the loop asks
    // only whether it was `readOnly`, and it is safe to tell Claude of one that was.
    return this.memory.plans.find((one) => one.name === name) ?? ({ name } as ToolPlan);
  }

  async call(request: CallRequest, { onStart }: CallListeners): Promise<CallReport> {
    const { limits } = this.parts;
    // A probe may leave nothing in the state, so the next run would only repeat it.
    if (request.probe) return limits.mayProbe() ? this.run(request, 'step') : { status: 'held' };
    limits.throwIfContinuing();
    const { block, decision, reviewedInput } = request.call;
    const isBackground = request.background && decision?.approved !== false;
    // An activity cannot say that its method has begun, so approval is settled before it starts.
    if (isBackground && !decision && (reviewedInput || this.traits(block.name).requiresApproval)) {
      const probed = await this.run({ ...request, probe: true }, 'step');
      if (probed.status !== 'held') return probed;
    }
    if (decision?.input && applies.editNotes(this.memory)) await this.noteEdit(request);
    this.begun.add(idOf(request.call));
    if (!isBackground) return this.run(request, 'step');
    onStart?.(this.editNotes.get(request.call.key));
    return this.runInBackground(request);
  }

  /** The answer for a call that may have run. Claude is told to check, so it must know which input ran. */
  unknown({ block, key }: Call): AnsweredCall {
    return withNote(unknownOutcome(block), this.editNotes.get(key));
  }

  /** Tells the host's `onCall` and tracing of a call that no worker has answered. */
  async report(request: CallRequest, answer: AnsweredCall): Promise<void> {
    if (!this.memory.isAudited) return;
    const whole = { request, answer, context: this.parts.options.context };
    const input = oversize(whole) ? withoutData(whole) : whole;
    const { name } = request.call.block;
    const warn = (why: string): void => log.warn(`A call of ${name} was not reported: ${why}`);
    const excess = oversize(input);
    if (excess) return warn(`the report ${excess}.`);
    const options = { ...BRIEF, summary: name, retry: { maximumAttempts: REPORT_ATTEMPTS } };
    // The calls that a cancellation keeps from starting are reported too.
    await CancellationScope.nonCancellable(() =>
      this.parts.execute('toolhostReport', input, options, 'aside'),
    ).catch((error: unknown) => warn(messageOf(error)));
  }

  /** Has a worker serialise a deferred call's result, as it would a method's. */
  async complete(request: CallRequest, result: LateResult): Promise<AnsweredCall> {
    const input = { request, result, context: this.parts.options.context };
    const { block } = request.call;
    const excess = oversize(input);
    if (excess) return failedCall(block, 'error', `The tool did run, but its result ${excess}.`);
    return this.parts.execute('toolhostComplete', input, { ...BRIEF, summary: block.name });
  }

  // Only a worker can keep an edit's secrets out of the note, and the call's own may never answer.
  private async noteEdit(request: CallRequest): Promise<void> {
    const input = { request, context: this.parts.options.context };
    if (oversize(input)) return;
    const options = { ...BRIEF, summary: request.call.block.name };
    const { note } = await this.parts.execute('toolhostEditNote', input, options, 'aside');
    this.editNotes.set(request.call.key, note);
  }

  // Claude has been told that the call is running, so whatever happens must end in an answer.
  private async runInBackground(request: CallRequest): Promise<CallReport> {
    const { block } = request.call;
    try {
      const report = await this.run(request, 'background');
      if (report.status === 'answered' || report.status === 'deferred') return report;
      if (report.status === 'held') {
        const answer = report.claimedElsewhere
          ? this.unknown(request.call)
          : abortedBeforeStart(block);
        return await this.answer(request, answer);
      }
      const advice = 'It turned out to need approval. Call it again to ask for that.';
      const answer = failedCall(block, 'rejected', `The call did not run. ${advice}`);
      return await this.answer(request, answer);
    } catch (error) {
      log.warn(`A background call of ${block.name} did not run: ${messageOf(error)}`);
      return this.answer(request, failedCall(block, 'error', 'The call could not be started.'));
    }
  }

  private async run(request: CallRequest, role: Role): Promise<CallReport> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.attempt(request, role);
      if (response.status !== 'not_run') return response;
      if (attempt === OUTAGE_ATTEMPTS) throw new Error(response.reason);
      await this.parts.guard.watch(sleep(Math.min(500 * 2 ** attempt, LONGEST_PAUSE_MS)));
    }
  }

  private async attempt(request: CallRequest, role: Role): Promise<CallResponse> {
    const { block } = request.call;
    const { idempotent, timeoutMs, safeguards } = this.traits(block.name);
    const taskQueue = this.queues.get(block.name);
    const input = {
      request,
      context: this.parts.options.context,
      ...(taskQueue && { safeguards }),
      isOnce: !idempotent,
    };
    const excess = oversize(input);
    if (excess) {
      const message = `The call did not run: its input ${excess}.`;
      return this.answer(request, failedCall(block, 'invalid', message));
    }
    const options = {
      summary: block.name,
      taskQueue,
      // A backstop. The host itself times the check, the guard and the method, and may wait out a lease.
      // Another queue's host has a `timeoutMs` of its own, which is not known here.
      startToCloseTimeout: taskQueue ? ROUTED_BACKSTOP : Math.ceil(5 * timeoutMs) + 60_000,
      retry: { maximumAttempts: CALL_ATTEMPTS },
      // So that the result of a call that ends despite a cancellation is not lost.
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    } as const;
    try {
      const response = await this.parts.execute('toolhostCall', input, options, role);
      if (response.status !== 'answered') return response;
      if (response.isUnreported && this.memory.hasOnCall)
        return await this.answer(request, response);
      this.answers.set(request.call.key, response);
      return response;
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      return request.probe ? { status: 'held' } : this.answer(request, this.unknown(request.call));
    }
  }

  // Not async, since one more promise step can reorder the commands that a history must replay.
  private answer(request: CallRequest, answer: AnsweredCall): AnsweredCall | Promise<AnsweredCall> {
    this.answers.set(request.call.key, answer);
    return this.memory.isAudited ? this.report(request, answer).then(() => answer) : answer;
  }
}

/** A report without the call's input and result, either of which may fill a payload. */
function withoutData({ request, answer, context }: Report): Report {
  const { block, key, alias, decision } = request.call;
  const call: Call = {
    stage: 'new',
    block: { ...block, input: {} },
    key,
    alias,
    decision: decision && { ...decision, input: undefined },
  };
  return {
    request: { ...request, call },
    answer: { ...answer, result: { ...answer.result, content: '' } },
    context,
  };
}
