import { RunError, userMessage } from 'toolhost';
import type { Decision, PendingCall, ResumeOptions, RunResult, RunState } from 'toolhost';
import { ask } from '../../support/conversation';
import { checkEnd, checkHandedOut, checkNothingLeftOut } from './checks';
import type { Api, Connect } from './direct-api';
import { Facts, tally } from './facts';
import type { CallFacts } from './facts';
import { Hostility } from './hostility';
import { canRun, MAIN, SECOND } from './hosts';
import { storedCalls, text } from './messages';
import { AT_TOKENS, Model, TOO_LONG } from './model';
import type { Features, HostilePlan, Plan, Step } from './plan';
import { OUTAGE, Process } from './process';

const SCRIPTED_FAILURE = new RegExp(`Scripted|terminated|Connection error|${TOO_LONG}`);
const CALM = { deploy: 'first', mishap: undefined, message: 'none' } as const;

type Given = Partial<ResumeOptions<Process>>;

/** The app's side of one user's conversation. */
export class Conversation {
  readonly facts: Facts;
  state: RunState | undefined;
  private pending: PendingCall[] = [];
  /** Claude has ended its turn, and no call is open. */
  private isAtRest = false;
  private readonly decided: Record<string, Decision> = {};
  private readonly model: Model;
  private readonly api: Api;
  private readonly hostility: Hostility | undefined;

  constructor(
    user: number,
    private readonly plan: Plan,
    about: Features,
    connect: Connect,
    hostile?: HostilePlan,
  ) {
    // Tools that the plan never calls would only make each request and state slower to copy.
    const called = plan.turns.flatMap(({ calls }) => calls.map(({ name }) => name));
    this.facts = new Facts(user, about, new Set(['pay', ...called]));
    this.facts.isHostile = hostile !== undefined;
    this.hostility = hostile && new Hostility(hostile, this.facts);
    this.model = new Model(plan, this.facts, this.hostility);
    this.api = connect(this.model, this.facts);
  }

  async play() {
    for (const step of this.plan.steps) {
      // Such a step would only ask Claude for one more "Done.", as the end does anyway.
      const isIdle = this.isAtRest && !this.model.hasMore && !step.repeats;
      if (!isIdle) await this.take(step);
    }
    await this.finish();
  }

  /** A process of this user's that nothing befalls. */
  newProcess() {
    return new Process(this.facts, MAIN, this.api, CALM, this.state);
  }

  private async take(step: Step) {
    const { facts, state } = this;
    const process = new Process(facts, MAIN, this.api, step, state);
    const decisions = this.decisions(step);
    const message = state && step.message !== 'none' ? `Message ${facts.sent.length}.` : undefined;
    this.noteDecisions(decisions, process, step);
    const duplicate = step.duplicate !== 'none' && this.pending.length > 0;
    const second = duplicate ? this.duplicate(decisions, step) : undefined;

    const wasUnwell = this.hostility?.isUnwell;
    const inline: CallFacts[] = [];
    const approve = (question: PendingCall) => {
      const call = facts.callWith(question.input)!;
      const isApproved = step.decisions[0] !== 'no';
      if (!process.isDead) this.note(call, isApproved, process, question.input);
      inline.push(call);
      return isApproved;
    };
    const [ending] = await Promise.all([
      this.go(process, {
        maxTurns: step.maxTurns,
        approve: step.approvesInline ? approve : undefined,
        decisions,
        results: this.results(step),
        ...(message && {
          message: this.withFile(message),
          pending: step.message as 'keep' | 'decline',
        }),
      }),
      second,
    ]);

    // An abort withdraws what its own run was about to do.
    if (process.signal?.aborted && !process.isDead) for (const call of inline) call.mustRun = false;
    if (message && !process.isDead) facts.sent.push(message);
    this.takeOver(process, ending);
    if (wasUnwell) checkNothingLeftOut(facts, state, this.state);
    this.hostility?.nextProcess(process.signal?.aborted);
  }

  private withFile(message: string) {
    if (!this.facts.isHostile) return message;
    const url = `https://example.com/${this.facts.sent.length}.png`;
    return [{ type: 'image', source: { type: 'url', url } }, text(message)];
  }

  /** Approves all that is left, lets Claude end its turn, and checks the whole conversation. */
  private async finish() {
    const { facts, hostility } = this;
    this.model.isEnding = true;
    hostility?.settle();
    const hadRefused = hostility?.hasJustRefused;
    let ending = await this.say('Bye');
    // Nothing shows that Claude has turned against the history until it refuses once.
    if (ending.status === 'refused' && hostility && !hadRefused) ending = await this.say('Well?');
    facts.require(ending.status === 'done', `The conversation is stuck: ${ending.status}`);
    checkEnd(facts, ending);
  }

  private async say(message: string) {
    const process = this.newProcess();
    this.noteDecisions({}, process);
    const approve = ({ input }: PendingCall) => {
      this.note(this.facts.callWith(input)!, true, process, input);
      return true;
    };
    const ending = await this.go(process, { approve, message, results: this.results() });
    if (ending instanceof RunError) throw ending;
    this.takeOver(process, ending);
    this.facts.sent.push(message);
    this.hostility?.nextProcess();
    return ending;
  }

  private go(process: Process, given: Given) {
    const { facts } = this;
    const running = this.start(process, given).catch((error) => {
      if (facts.about.hasLedger || !error.message.includes('needs a ledger')) throw error;
      // The app does as it is told, in the middle of the conversation.
      tally('ledger added');
      facts.about = { ...facts.about, hasLedger: true };
      return this.start(process, given);
    });
    return this.settled(process, running);
  }

  private start(process: Process, given: Given) {
    const { state } = this;
    const { about } = this.facts;
    const { client, onEvent, onState, signal, step } = process;
    const host = MAIN.host(step.deploy, about);
    const system = about.refreshes ? { system: `Deploy: ${step.deploy}` } : {};
    const options = {
      context: process,
      signal,
      onEvent,
      onState,
      cache: about.caches,
      compact: about.compacts && { atTokens: AT_TOKENS },
      refresh: about.refreshes,
    };
    const stream = about.stream && this.api.canStream;
    const first = this.facts.isHostile && { messages: [userMessage(this.withFile('Message 99.'))] };
    return state
      ? host.resume(client, state, { ...given, ...options, params: system })
      : host.run(client, { ...ask(), ...system, stream, ...first }, options);
  }

  private takeOver(process: Process, ending: RunResult | RunError) {
    const { facts } = this;
    this.pending = [];
    this.isAtRest = false;
    this.state = process.isDead ? process.lastStored : ending.state;
    if ((this.state as any).thinkingFrom) tally('thinking dropped by a refresh');
    if (process.isDead) {
      // A result that was not acknowledged is delivered again.
      for (const { job } of facts.calls.values()) if (job?.report) job.isDue = true;
      return;
    }
    for (const n of process.succeeded) facts.calls.get(n)!.hasSucceeded = true;
    if (ending instanceof RunError) return;
    this.pending = ending.pending;
    this.isAtRest = ending.status === 'done' && ending.running.length === 0;
    for (const { id, input } of ending.pending) {
      facts.callWith(input)!.question = { id, input };
      if (id.includes(':')) tally('question under a reused id');
      if (ending.status !== 'needs_approval') tally('question kept open');
    }
    for (const { input } of ending.running) facts.callWith(input)!.wasOpen = true;
    // `running` also has the calls that wait for a decision, and only a second process may have begun those.
    for (const { block, stage } of storedCalls(ending.state)) {
      const job = /running|deferred/.test(stage) && facts.callWith(block.input)!.job;
      if (job) job.isKnown = true;
    }
  }

  private decisions(step: Step) {
    const decisions = step.repeats ? { ...this.decided } : {};
    if (Object.keys(decisions).length > 0) tally('decision repeated');
    for (const [at, { id, input }] of this.pending.entries()) {
      const choice = step.decisions[at % step.decisions.length];
      if (choice === 'none') continue;
      const signed = { approved: true, by: `for ${input.n}` };
      decisions[id] = this.decided[id] = choice === 'signed' ? signed : choice === 'yes';
    }
    return decisions;
  }

  private results(step?: Step) {
    const results: Record<string, unknown> = {};
    for (const { n, job } of this.facts.calls.values()) {
      if (!job?.isKnown) continue;
      const choice = step?.results[n % 2] ?? 'none';
      if (job.report && step?.repeats) tally('result repeated');
      else if (job.report ? !job.isDue : choice === 'none') continue;
      job.report ??= choice === 'error' ? new Error('Failed') : `result of ${n}.`;
      job.isDue = false;
      results[job.id] = job.report;
    }
    return results;
  }

  /** Notes which calls must run once `process` has these decisions, and which no longer need to. */
  private noteDecisions(decisions: Record<string, Decision>, process: Process, step?: Step) {
    for (const call of this.facts.calls.values()) {
      const { question, plan } = call;
      const decision = question && decisions[question.id];
      // An inline approver takes up an open question too, which a changed tool then makes void.
      const shown = call.shown ?? (step?.approvesInline ? call.asked : undefined);
      const isStale = shown && !canRun(process.step.deploy, plan.name, shown);
      if (decision !== undefined) this.note(call, decision !== false, process, question!.input);
      else if (step?.message === 'decline' || isStale) call.excuse();
    }
  }

  private note(call: CallFacts, isApproved: boolean, process: Process, shown: object) {
    call.shown = shown;
    call.wasApproved ||= isApproved;
    call.isExcused ||= !isApproved || !canRun(process.step.deploy, call.plan.name, shown);
    if (!call.mustRun) process.unstored.push(call);
    call.mustRun = !call.isExcused;
  }

  private duplicate(given: Record<string, Decision>, { duplicate, deploy }: Step) {
    tally(`duplicate: ${duplicate}`);
    this.facts.hasDuplicate = true;
    const flipped = Object.entries(given).map(([id, decision]) => [id, !decision]);
    const decisions = duplicate === 'opposite' ? Object.fromEntries(flipped) : given;
    const process = new Process(this.facts, SECOND, this.api, { ...CALM, deploy }, this.state);
    this.noteDecisions(decisions, process);
    const params = { metadata: { user_id: 'duplicate' } };
    const options = { context: process, onEvent: process.onEvent, decisions, params };
    const host = SECOND.host(deploy, this.facts.about);
    return this.settled(process, host.resume(process.client, this.state!, options));
  }

  private async settled(process: Process, running: Promise<RunResult>) {
    const ending = await running.catch((error) => {
      if (!(error instanceof RunError)) throw error;
      const isPlanned = error.cause === OUTAGE || SCRIPTED_FAILURE.test(error.message);
      if (isPlanned || process.isDead || this.facts.violations.length > 0) return error;
      throw error;
    });
    if (!process.isDead) checkHandedOut(this.facts, ending);
    return ending;
  }
}
