import { ResumeError } from '../../core';
import type { AnsweredCall, Call, JsonObject, LoopState, RunEvent, RunResult } from '../../core';
import { runPorts } from '../../host';
import { CANCELLED, cancelTurn, readState, saveEndedCalls } from '../../run';
import type { Ports } from '../../run';
import { storeLateResult } from '../edits';
import { storedShelf } from '../kept-results';
import type { LiveConversation } from '../live-conversation';
import { isLeaseLost, leaseLost } from '../storage/held-lease';
import type { HeldLease } from '../storage/held-lease';
import type { Journal } from '../log/journal';
import type { ConversationData } from '../log/document';
import { placeIn, textOfReply } from '../watch/local-feed';
import type { LiveReply } from '../watch/local-feed';
import { isLeased } from './call-leases';
import { callsOfLatestTurn, describeFailure, mayGoOnByItself } from './latest-turn';
import { STOP_DONE } from './stop-requests';
import type { StopSignal } from './stop-signal';

const REPLY_EVENTS = new Set<RunEvent['type']>([
  'request_start',
  'block_start',
  'text',
  'thinking',
  'tool_input',
  'block_stop',
]);

/** What a turn has once it holds its conversation's lease, and has read the conversation. */
export interface TurnParts {
  live: LiveConversation;
  journal: Journal;
  held: HeldLease;
  context: unknown;
}

/** What only a turn has that goes on with the conversation. */
interface LoopParts {
  params: JsonObject;
  /** The caller's. */
  signal: AbortSignal | undefined;
  stop: StopSignal;
}

/** Connects the loop to a stored conversation: each state that the loop saves is stored with `data`. */
export class Turn {
  /** The answer of each call that this turn has run, by key, in case the turn cannot store it. */
  private readonly answers = new Map<string, AnsweredCall>();
  private reply: LiveReply | undefined;
  private isReplyWhole = false;
  private hasSaved = false;

  constructor(
    private readonly parts: TurnParts,
    private data: ConversationData,
  ) {}

  /** The loop's ports. Without `loop` they serve only to store results, and neither ask nor run anything. */
  ports(loop?: LoopParts): Ports {
    const { live, journal, held, context } = this.parts;
    const { id, shared } = live;
    const signals = [held.signal, loop?.signal, loop?.stop.signal];
    const signal = AbortSignal.any(signals.filter((one) => one !== undefined && one !== null));
    const ports = runPorts(shared.runtime, shared.client, {
      conversationId: id,
      state: this.data.state,
      shelf: storedShelf(live, journal, held.lease),
      options: { ...(loop && shared.options), context, signal },
      params: loop?.params ?? {},
      save: async (state) => {
        await this.save(state);
        await loop?.stop.catchUp();
      },
      emit: (event) => {
        // The ending that the stop gives it follows.
        if (event.type !== 'turn_end' || !loop?.stop.signal.aborted) this.emit(event);
      },
      streamsByDefault: live.hasListener,
      work: live.work,
      callSignal: async ({ call, background }) => {
        await loop?.stop.catchUp();
        if (!background || !loop) return signal;
        // A background method outlives its turn, so it has a lease and a signal of its own.
        return AbortSignal.any([await live.callLeases.take(call), loop.stop.signal]);
      },
      isAlive: (call) => isLeased(call, journal.leases),
      archivedUses: (ids) => journal.archivedUses(ids),
      lateResults: live.lateResults,
      onLateResult: (key, answer) => storeLateResult(shared, id, key, answer),
      onAnswer: (key, answer) => this.answers.set(key, answer),
    });
    return Object.assign(ports, { keepsPending: true });
  }

  /** Stores the results that have come, for the next turn. */
  storeResults(results?: Record<string, unknown>): Promise<RunResult> {
    return saveEndedCalls(this.data.state, this.ports(), results);
  }

  /** Stores how the loop has ended, unless that is simply `done`. */
  async storeEnding({ status, reason, state }: RunResult): Promise<void> {
    if (status === 'done') return;
    this.note({ status, reason });
    await this.save(readState(state));
  }

  /** Ends the latest turn as stopped, and aborts its background methods. `state` is how the loop left it. */
  async storeStop(state: LoopState): Promise<RunResult> {
    const { live, held } = this.parts;
    const calls = callsOfLatestTurn({ ...this.data, state });
    const owns = (call: Call): boolean => calls.some(({ key }) => key === call.key);
    const text = textOfReply(this.reply);
    this.data = { ...this.data, paused: 'stopped' };
    this.note({ ...CANCELLED, error: undefined });
    let result: RunResult;
    try {
      await live.callLeases.abort(calls, held.lease);
    } finally {
      // Even if the store is down, since the journal then keeps what the turn has done.
      result = await cancelTurn(state, this.ports(), { owns, text: this.isReplyWhole ? '' : text });
    }
    await this.confirmStop();
    this.emit({ type: 'turn_end', ...CANCELLED, text });
    return { ...result, text };
  }

  /** Carries out a stop that no turn under way has heard of. */
  async storeEarlierStop(): Promise<void> {
    const { state, paused } = this.data;
    if (!state.ended || state.queued || callsOfLatestTurn(this.data).length > 0) {
      await this.storeStop(state);
      return;
    }
    // The latest turn is over, and keeps its ending.
    this.data = { ...this.data, paused: 'stopped' };
    if (paused !== 'stopped') await this.save(state);
    await this.confirmStop();
  }

  /**
   * Stores the state that the turn failed or was aborted in, so that a retry goes on from there. Throws
   * the store's own error if the failure was the store's.
   */
  async storeFailure(
    state: LoopState,
    cause: unknown,
    { isAborted, isSending }: { isAborted?: boolean; isSending?: boolean },
  ): Promise<void> {
    const { live, journal } = this.parts;
    try {
      if (isLeaseLost(cause)) throw cause;
      // The caller is told that the message was not taken, so it must not turn up later.
      if (cause instanceof ResumeError && isSending && !this.hasSaved) {
        journal.discard();
        throw cause;
      }
      if (isAborted) this.data = { ...this.data, paused: 'aborted' };
      this.note(
        isAborted ? { status: 'stopped', reason: 'aborted' } : { error: describeFailure(cause) },
      );
      await this.save(state);
      if (cause instanceof ResumeError) throw cause;
    } catch (error) {
      // The process that took over cannot know how this turn's calls ended.
      if (isLeaseLost(error))
        for (const [key, answer] of this.answers)
          storeLateResult(live.shared, live.id, key, answer);
      throw error;
    }
  }

  private async save(state: LoopState): Promise<void> {
    const contextId = mayGoOnByItself(state) ? this.data.contextId : undefined;
    await this.parts.journal.save({ ...this.data, state, contextId });
    this.hasSaved = true;
    this.parts.live.tellWatchers();
  }

  private note(outcome: ConversationData['outcome']): void {
    this.data = { ...this.data, outcome: { ...this.data.outcome, ...outcome } };
  }

  private async confirmStop(): Promise<void> {
    const { live, held } = this.parts;
    if (!(await live.shared.store.put(held.lease, [STOP_DONE]))) throw leaseLost();
  }

  private emit(event: RunEvent): void {
    const { live } = this.parts;
    if (event.type === 'request_start') {
      const saved = this.parts.journal.confirmed as ConversationData;
      live.reply = this.reply = { place: placeIn(saved), events: [] };
      this.isReplyWhole = false;
    }
    if (REPLY_EVENTS.has(event.type)) this.reply?.events.push(event);
    if (event.type === 'message') this.isReplyWhole = true;
    if (event.type === 'recovery') {
      // The API's own words are for the app alone.
      const { reason: _, ...recovery } = event;
      this.note({ recoveries: [...(this.data.outcome?.recoveries ?? []), recovery] });
    }
    live.emit(event, this.data.state.id);
  }
}
