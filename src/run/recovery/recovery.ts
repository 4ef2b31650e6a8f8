import type { LoopState, RecoveryEvent } from '../../core';
import type { ActiveRun } from '../active-run';
import { unseenFrom } from '../history/media';
import type { Request } from '../ports';
import { summarise, summarisedState } from '../requests/compaction';
import { overflowOf, remedyFor, sizeOf } from '../requests/overflow';
import type { Overflow } from '../requests/overflow';
import { requestOf } from '../requests/request';
import { isPassing, isRefusal, plainSummary } from '../requests/summary-request';
import { withoutBlamed } from './blame';
import { containerOf, withContainerInDoubt } from './container';
import { withDoubtedContainer, withoutContainer } from './container';
import { failureOf } from './failure';
import type { Failure } from './failure';
import { stepsAfterRefusal } from './refusal';
import { report } from './report';
import { withCuts, withFewerBytes, withoutOlderTurns } from './room';
import { withRoomForFiles, withShorterMessages } from './room';
import { distinct, settled, stepsAfter, stepsWithin } from './steps';
import type { Step } from './steps';

// What an error that no repair mends may cost, summaries included.
const MAX_REQUESTS = 9;
// An error may name one file at a time, and any number of them may be bad.
const MAX_NAMED_REPAIRS = 4;
// Each try at least halves what it shortens.
const MAX_OVERFLOWS = 6;

/**
 * The tries at one reply. Each repair is made to `trial`, a copy of the state, which becomes the run's
 * own only when the API has accepted its request. So a wrong guess loses nothing.
 */
export class Recovery {
  /** The state that the next request is built from. */
  trial: LoopState;
  private readonly start: LoopState;
  private cause: RecoveryEvent['cause'] = 'size';
  private firstError: unknown;
  private requests: number;
  private namedRepairs = 0;
  private hasNoSummary = false;
  private steps: Step[] | undefined;
  /** The trial that Claude refused, and what is still to try in its place. */
  private refused: { trial: LoopState; steps: LoopState[] } | undefined;

  constructor(private readonly run: ActiveRun) {
    this.start = run.state;
    this.trial = withRoomForFiles(withDoubtedContainer(run.state));
    this.requests = run.hasSummaryFailed ? 1 : 0;
  }

  /**
   * Prepares the next try after a request has failed, or throws if there is none. Gives false if the
   * history was summarised for good, so that the loop must begin again from the run's own state.
   */
  async afterError(error: unknown, request: Request): Promise<boolean> {
    const failure = failureOf(error);
    const overflow = overflowOf(error);
    // An overflow that was mended is not why the turn fails.
    if (this.cause === 'size' && !(overflow && this.firstError)) this.firstError = error;
    if (overflow) return this.makeRoom(overflow, request, error);
    this.cause = 'rejected';
    this.requests += 1;
    if (failure?.status === 400) this.trial = await this.repaired(failure, request);
    else if (failure && failure.status >= 500 && this.mayBeContainer()) {
      // A container that has failed in two turns is given up.
      const isSecondTime = this.start.doubtedContainer && !this.trial.doubtedContainer;
      this.trial = (isSecondTime ? withoutContainer : withContainerInDoubt)(this.trial);
    } else throw error;
    return true;
  }

  /** Prepares the next try after a refusal. Gives false if the refusal stands. */
  afterRefusal(): boolean {
    const { trial } = this;
    this.refused ??= {
      trial,
      steps: distinct(
        trial,
        stepsAfterRefusal(trial, this.run.state.wasSummaryRefused === true, this.isReadOnly),
      ),
    };
    const next = this.refused.steps.shift();
    const goesOn = next !== undefined && this.run.ports.mayRecover?.() !== false;
    this.trial = goesOn ? next : this.refused.trial;
    if (!goesOn) this.refused = undefined;
    return goesOn;
  }

  /** Makes the trial the run's own state, and tells the listener what that leaves out. */
  accept(): void {
    const { run, start, trial } = this;
    if (trial === start) return;
    run.state = { ...trial, usage: run.state.usage, revision: run.state.revision };
    report(run.ports, start, trial, this.refused ? 'refusal' : this.cause, this.firstError);
  }

  private readonly isReadOnly = (name: string): boolean =>
    Boolean(this.run.ports.traits(name).readOnly);

  // An open server call cannot go on without its container, and an outage must not cost it.
  private mayBeContainer(): boolean {
    const { trial, steps } = this;
    return containerOf(trial) !== undefined && !trial.serverCalls && !steps;
  }

  private async repaired(failure: Failure, request: Request): Promise<LoopState> {
    const { trial } = this;
    // The app began Claude's answer itself, so no repair could give what it asked for.
    const isPrefilled = !trial.lastReply && trial.messages.at(-1)?.role === 'assistant';
    if (failure.isElsewhere || isPrefilled) throw this.firstError;
    const named = this.withoutNamed(failure, request);
    if (named) return named;

    this.steps ??= stepsAfter(trial, this.isReadOnly);
    for (;;) {
      const [step, ...later] = stepsWithin(this.steps as Step[], MAX_REQUESTS - this.requests);
      if (!step) throw this.firstError;
      this.steps = later;
      const next = step.isSummarised ? await this.summarised(step.state) : step.state;
      if (next) return next;
    }
  }

  private withoutNamed({ paths }: Failure, request: Request): LoopState | undefined {
    const mayTry = this.namedRepairs < MAX_NAMED_REPAIRS && this.requests < MAX_REQUESTS - 1;
    if (!mayTry) return undefined;
    const before = settled(this.trial);
    const after = paths.reduce(
      (state, path) => withoutBlamed(state, request, path, this.isReadOnly),
      before,
    );
    if (after === before) return undefined;
    this.namedRepairs += 1;
    return after;
  }

  private async summarised(state: LoopState): Promise<LoopState | undefined> {
    if (unseenFrom(requestOf(state).messages) === 0) return undefined;
    this.requests += 1;
    try {
      return summarisedState(this.run, state, await plainSummary(this.run, state));
    } catch (error) {
      if (isPassing(error)) throw error;
      if (isRefusal(error)) this.run.state = { ...this.run.state, wasSummaryRefused: true };
      return undefined;
    }
  }

  private async makeRoom(overflow: Overflow, request: Request, error: unknown): Promise<boolean> {
    const { run, trial } = this;
    if (run.recoveries++ >= MAX_OVERFLOWS) throw error;
    // Without a status, an error may come from a recorded history, which must get the same requests.
    const mayLeaveOut = failureOf(error) !== undefined;
    const take = (next: LoopState): boolean => (this.trial = next) !== trial;
    const share = run.recoveries < 3 ? 0.5 : 1;
    const { cuts, mustCut, isHopeless } = remedyFor(request, overflow);
    const mayBeFiles = mayLeaveOut && overflow.isBytes && !isHopeless;
    if (mayBeFiles && take(withFewerBytes(trial, sizeOf(request, true), share))) return true;

    const { messages, summarised } = trial;
    const maySummarise = !summarised?.isFresh || messages.length > summarised.carried;
    if (run.ports.compact && !isHopeless) {
      if ((mustCut || !maySummarise) && take(withCuts(trial, cuts))) return true;
      if (maySummarise && !this.hasNoSummary) {
        if (this.cause === 'rejected') {
          // The trial holds guesses, so its summary must not be stored before the API accepts it.
          const next = await this.summarised(settled(trial));
          if (next) return take(next);
          this.hasNoSummary = true;
        } else if (await this.compact(mayLeaveOut)) return false;
      }
      const mayDropTurns = this.hasNoSummary && mayLeaveOut;
      if (mayDropTurns && take(withoutOlderTurns(trial, share, this.isReadOnly))) return true;
    }
    if (mayLeaveOut && take(withShorterMessages(trial))) return true;
    throw error;
  }

  /** Makes a summary of the trial the run's history. Gives false if Claude gives none. */
  private async compact(isNeeded: boolean): Promise<boolean> {
    const { run, start, trial } = this;
    const outcome = await summarise(run, trial, isNeeded);
    if (outcome?.phase === 'failed') {
      // The caller may retry after an outage, but would not after "prompt is too long".
      if (isNeeded && isPassing(outcome.error)) throw outcome.error;
      this.hasNoSummary = true;
      // It was asked for as the chat and as plain text.
      this.requests += 2;
    }
    if (outcome?.phase !== 'done') return false;
    if (trial !== start) report(run.ports, start, run.state, 'size', this.firstError);
    return true;
  }
}
