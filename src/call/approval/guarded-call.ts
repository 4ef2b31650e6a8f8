import {
  canonicalJson,
  clip,
  copyJson,
  ERROR_PREFIX,
  failedCall,
  messageOf,
  readDecision,
  unknownOutcome,
} from '../../core';
import type {
  AnsweredCall,
  Approval,
  Caller,
  CallReport,
  CallRequest,
  JsonObject,
  Ledger,
} from '../../core';
import { Reading } from '../../input';
import type { CallSteps, Checked } from '../steps';
import { claimWhenFree, leaseFor } from '../ledger/claim';
import type { HostRuntime } from '../runtime';

const MAX_REASON_CHARS = 2000;

/** A call that needs approval, or comes from a stored state: the same steps, at most once. */
export class GuardedCall {
  private shown: JsonObject | undefined;

  constructor(
    private readonly runtime: HostRuntime,
    private readonly request: CallRequest,
    private readonly caller: Caller,
    /** Undefined if the tool is gone or disabled. */
    private readonly steps: CallSteps | undefined,
    private readonly missing: () => AnsweredCall,
  ) {
    this.shown = request.shown;
  }

  /** Takes the call as far as it can go. */
  async report(): Promise<CallReport> {
    const { request, steps } = this;
    const checked = await this.checkUnder(request.decision);
    if (
      request.decision ||
      !steps ||
      !(checked instanceof Reading) ||
      this.isLost(request.interrupted)
    ) {
      return request.probe ? { status: 'held' } : this.once(checked, request.decision);
    }

    const isNeeded =
      this.shown !== undefined ||
      (steps.entry.options.needsApproval ? await steps.needsApproval(checked) : false);
    if (isNeeded !== true)
      return request.probe ? { status: 'held' } : this.once(isNeeded || checked, undefined);

    this.shown = copyJson(checked.json);
    const { approve, onAsk } = this.caller;
    if (!approve || request.probe) {
      if (request.canWait) return { status: 'pending', input: this.shown };
      return steps.fail(
        'rejected',
        'This call needs approval, and nobody can give it here. It did not run.',
      );
    }

    const call = { id: request.block.id, name: request.block.name, input: copyJson(this.shown) };
    let answer: unknown;
    try {
      onAsk?.(call);
      answer = await steps.scope.wait(Promise.resolve(approve(call)), undefined);
    } catch (error) {
      return steps.notRun(error);
    }
    const decision = readDecision(answer);
    return this.once(
      decision.approved && !decision.input ? checked : await this.checkUnder(decision),
      decision,
    );
  }

  /** Checks the input that `decision` is about: as edited, else as shown, else as sent. */
  private async checkUnder(decision: Approval | undefined): Promise<Checked> {
    const { steps, shown, request, runtime } = this;
    if (decision?.approved === false) {
      const reason = decision.reason ? ` Reason: ${clip(decision.reason, MAX_REASON_CHARS)}` : '';
      return failedCall(
        request.block,
        'rejected',
        `The call was not approved, and did not run.${reason}`,
      );
    }
    if (!steps) return this.missing();
    if (decision?.input) return this.checkEdit(steps, decision.input);
    if (!shown) return steps.check(request.block.input, runtime.repair);

    const checked = await steps.check(shown, false);
    if (!(checked instanceof Reading) || canonicalJson(checked.json) === canonicalJson(shown))
      return checked;
    return steps.fail(
      'invalid',
      'The tool has changed since this call was put up for approval, so it did not run. Send it again.',
    );
  }

  private async checkEdit(steps: CallSteps, input: JsonObject): Promise<Checked> {
    const checked = await steps.check(input, this.runtime.repair);
    if (checked instanceof Reading || checked.outcome !== 'invalid') return checked;
    const problems = (checked.result.content as string).slice(ERROR_PREFIX.length);
    return failedCall(
      this.request.block,
      'invalid',
      `The approver edited the call, and it did not run. ${problems}`,
    );
  }

  private isLost(wasInterrupted: boolean | undefined): boolean {
    return wasInterrupted === true && this.steps?.entry.options.idempotent !== true;
  }

  private async once(checked: Checked, decision: Approval | undefined): Promise<CallReport> {
    const { request, caller, runtime } = this;
    // An abort says nothing about the call, so it must not use up the call's one claim.
    const isAborted = (): boolean => caller.signal?.aborted === true;
    if (checked instanceof Reading && !isAborted())
      await caller.onCleared?.({ decision, shown: this.shown });
    if (isAborted()) return { status: 'held' };
    const { ledger } = runtime.options;
    if (ledger && (decision || request.resumed)) return this.claimed(ledger, checked, decision);
    return this.act(checked, decision, request.interrupted);
  }

  private async claimed(
    ledger: Ledger,
    checked: Checked,
    decision: Approval | undefined,
  ): Promise<CallReport> {
    const { request, steps } = this;
    const leaseMs = leaseFor(steps?.timeoutMs ?? 0);
    // A resumed call that needed nobody's approval is claimed too, or each resume would run it.
    const ours = decision ?? { approved: checked instanceof Reading };
    const claim = await claimWhenFree(
      ledger,
      request.key,
      ours,
      leaseMs,
      this.caller.signal ?? undefined,
    );
    if (claim.status === 'running') return { status: 'held', claimedElsewhere: true };
    if (claim.status === 'finished') return { status: 'answered', ...claim.result, repairs: [] };

    let answer: AnsweredCall;
    if (claim.status === 'claimed') {
      answer = await this.act(checked, decision, request.interrupted);
    } else {
      const first = claim.decision;
      const isSame = canonicalJson(first) === canonicalJson(ours);
      answer = await this.act(
        isSame ? checked : await this.checkUnder(first),
        isSame ? decision : first,
        first.approved,
      );
    }
    // A ledger's first result stays, and would be handed to every later attempt.
    if (this.caller.willRunAgain?.(answer.outcome)) return answer;
    try {
      await ledger.finish(request.key, { result: answer.result, outcome: answer.outcome });
    } catch (error) {
      // The result is in hand and must not be lost. Others will find a lapsed lease.
      process.emitWarning(
        `The ledger could not store the result of ${request.key}: ${messageOf(error)}`,
      );
    }
    return answer;
  }

  private async act(
    checked: Checked,
    decision: Approval | undefined,
    wasInterrupted: boolean | undefined,
  ): Promise<AnsweredCall> {
    const { steps } = this;
    // Where an earlier try may have run, "it did not run" would be untrue, so only a new run will do.
    if (this.isLost(wasInterrupted) || (wasInterrupted && !(checked instanceof Reading))) {
      return unknownOutcome(this.request.block);
    }
    if (!steps || !(checked instanceof Reading)) return checked as AnsweredCall;
    steps.scope.ctx.approval = decision && copyJson(decision);
    return steps.run(checked);
  }
}
