import { Content } from 'toolhost';
import type { Approval, FinishedCall, Ledger, LedgerResult } from 'toolhost';
import type { RunEvent, RunState, ToolContext } from 'toolhost';
import { sleep } from '../../support/conversation';
import { png } from '../../support/png';
import { checkMayRun, checkRefreshed } from './checks';
import type { Api } from './direct-api';
import { tally } from './facts';
import type { CallFacts, Facts } from './facts';
import { isGone, MAIN } from './hosts';
import type { Machine } from './hosts';
import { asksForSummary, leftOutOf, leftOutOfSummaries, storedCalls, textIn } from './messages';
import type { Place, Step } from './plan';

const DEAD = new Error('The process is dead');
/** What the ledger adds to a key after an abort, or when another call has used it. */
const KEY_SUFFIX = /(\+|:[\w-]{43})+$/;
export const OUTAGE = new Error('The service is down');

/**
 * One `run` or `resume`, and everything through which it touches the world. Once it has crashed,
 * nothing that it does has any effect, and it is aborted only so that it leaves no work behind.
 */
export class Process implements Ledger {
  isDead = false;
  lastStored: RunState | undefined;
  /** The approvals that it has taken since it last stored a state. */
  unstored: CallFacts[] = [];
  readonly succeeded: number[] = [];
  private readonly controller = new AbortController();
  private readonly claimed = new Set<string>();
  private readonly callsById = new Map<string, CallFacts | undefined>();
  private visits = 0;

  constructor(
    readonly facts: Facts,
    private readonly machine: Machine,
    private readonly api: Api,
    readonly step: Pick<Step, 'deploy' | 'mishap' | 'message'>,
    state?: RunState,
  ) {
    this.lastStored = state;
    if (state) machine.processes.set(state.id, this);
  }

  get signal() {
    // Most processes are never aborted, and so also cover the paths that have no signal.
    return this.step.mishap && this.step.mishap.kind !== 'failure'
      ? this.controller.signal
      : undefined;
  }

  readonly client = {
    messages: {
      create: async (body: any, options?: { signal?: AbortSignal }) => {
        await sleep(1);
        this.reach(asksForSummary(body) ? 'summary' : 'request');
        options?.signal?.throwIfAborted();
        if (this.facts.about.refreshes && this.machine === MAIN && !asksForSummary(body)) {
          checkRefreshed(body, this);
        }
        return this.api.send(body, options);
      },
    },
  };

  readonly onState = (state: RunState) => {
    this.machine.processes.set(state.id, this);
    // Before its first state, there is no conversation to go on with.
    if (this.lastStored) {
      const [old, next] = [this.lastStored, state] as any[];
      if (next.summarised?.count !== old.summarised?.count) this.reach('save of a summary');
      if (next.params.system !== old.params.system) this.reach('save of a refresh');
      this.reach('before save');
    }
    for (const part of [...leftOutOf(state), ...leftOutOfSummaries(state)])
      this.facts.leftOut.add(JSON.stringify(part));
    this.lastStored = state;
    this.unstored = [];
    this.reach('after save');
  };

  readonly onEvent = (event: RunEvent) => {
    if (this.isDead) return;
    if (event.type === 'tool_call') this.callsById.set(event.id, this.facts.callWith(event.input));
    if (event.type === 'approval') this.facts.callWith(event.input)!.asked = event.input;
    if (event.type === 'recovery') for (const { kind } of event.leftOut) tally(`left out: ${kind}`);
    if (event.type === 'tool_result') {
      tally(`outcome: ${event.outcome}`);
      const [, n] =
        /^(?:\[This result is too long[^]*?)?result of (\d+)/.exec(textIn(event.result)) ?? [];
      if (n) this.succeeded.push(Number(n));
    }
    this.visit('event');
  };

  async claim(key: string, decision: Approval, leaseMs: number) {
    this.reach('before claim');
    const claim = await this.machine.ledger.claim(key, decision, leaseMs);
    tally(`claim: ${claim.status}`);
    if (claim.status === 'claimed') {
      this.claimed.add(key);
      if (!decision.approved) this.noteDenial(this.callOf(key));
    }
    try {
      this.reach('after claim');
    } catch (error) {
      // Nobody can tell a claim whose answer was lost from one whose holder died.
      if (claim.status === 'claimed') this.excuse(key);
      throw error;
    }
    return claim;
  }

  async finish(key: string, result: LedgerResult) {
    this.reach('before finish');
    await this.machine.ledger.finish(key, result);
    this.claimed.delete(key);
  }

  audit({ input, principal }: FinishedCall) {
    if (this.isDead) return;
    const call = this.facts.callWith(input);
    if (call) call.audits += 1;
    this.facts.require(principal === String(this.facts.user), 'onCall named another user', call);
  }

  /** The body of every tool. */
  async method(input: { n: number }, ctx: ToolContext) {
    if (this.isDead) throw DEAD;
    const call = this.facts.callWith(input);
    this.facts.require(call, `Call ${input.n} ran for another user, or was never made`);
    if (!call) return undefined;
    checkMayRun(call, input, ctx.approval, this);
    call.runs += 1;
    const { name, does, ms } = call.plan;
    const defers = does === 'defer' && name !== 'hang';
    if (defers) call.job = { id: ctx.toolUseId, isKnown: this.machine === MAIN };
    this.reach('method');
    if (name === 'hang') return new Promise(() => undefined);
    if (ms > 0) await sleep(ms);
    if (ms > 0 && name.endsWith('slow')) this.reach('background method');
    if (ms === 3) ctx.progress('Halfway');
    if (ms === 3) await sleep(ms);
    if (does === 'throw') throw new Error('Failed');
    if (defers) return ctx.defer(`job of ${call.n}`);
    const result = `result of ${call.n}.${does === 'return much' ? ' More'.repeat(200) : ''}`;
    const hasFile = this.facts.isHostile && call.n % 2 === 1 && !call.isFromCode;
    return hasFile ? [Content.text(result), Content.image(png(call.n % 1000))] : result;
  }

  /** The call with this ledger key need not run any more, unless it is safe to try again. */
  private excuse(key: string) {
    const call = this.callOf(key);
    if (!call?.isIdempotent) call?.excuse();
  }

  /**
   * The first decision stands, even if this process's state is lost and the call is then put up for
   * approval. Nobody has said no to such a call, so only these two causes excuse it, and only while
   * it has no approval: an inline one may have been lost in a crash.
   */
  private noteDenial(call: CallFacts | undefined) {
    if (!call || call.mustRun) return;
    const hasUserMovedOn = this.step.message !== 'none';
    if (hasUserMovedOn || isGone(this.step.deploy, call.plan.name)) call.excuse();
  }

  private callOf(key: string) {
    return this.callsById.get(key.slice(key.indexOf(':') + 1).replace(KEY_SUFFIX, ''));
  }

  private started(): string[] {
    return storedCalls(this.lastStored ?? {}).flatMap(({ stage, key }) =>
      stage === 'started' ? [key] : [],
    );
  }

  private reach(place: Place) {
    if (!this.isDead) this.visit(place);
    if (this.isDead) throw DEAD;
  }

  private visit(place: Place) {
    const { mishap } = this.step;
    if (mishap?.at !== place || ++this.visits !== mishap.nth) return;
    tally(`${mishap.kind} at ${place}`);
    if (mishap.kind === 'failure') {
      this.facts.hasLedgerFailed ||= !place.includes('save');
      throw OUTAGE;
    }
    if (mishap.kind === 'crash') {
      this.isDead = this.facts.hasCrashed = true;
      for (const key of this.claimed) this.excuse(key);
      // With no ledger, nothing can show that a call which was stored as started never began.
      if (!this.facts.about.hasLedger) for (const key of this.started()) this.excuse(key);
      for (const call of this.unstored) call.mustRun = false;
    }
    this.controller.abort(OUTAGE);
  }
}
