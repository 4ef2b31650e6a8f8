import { pause } from '../../call';
import { isRecord, ResumeError, RunError } from '../../core';
import type { AnsweredCall, JsonObject, LoopState, RunResult } from '../../core';
import { checkParams, isolated, loopNow, runPorts } from '../../host';
import { drive, readState, saveEndedCalls, withDefaults } from '../../run';
import type { Ports } from '../../run';
import { storeLateResult } from '../edits';
import type { LiveConversation } from '../live-conversation';
import type { ConversationsOptions, TurnOptions } from '../options';
import { notFound, ownerGuard } from '../owners';
import { isLeaseLost } from '../storage/held-lease';
import { Journal } from '../log/journal';
import type { ConversationData } from '../log/document';
import { keepTrying } from '../storage/retrying-store';
import { newConversation, withInput } from './apply-input';
import type { TurnInput } from './apply-input';
import { isLeased } from './call-leases';
import { withoutRefusedMessage } from './refused-message';

/** A turn that holds its conversation's lease, and has read the conversation. */
interface Turn {
  live: LiveConversation;
  journal: Journal;
  context: unknown;
  /** Aborts if the caller does, or if the lease is lost. */
  signal: AbortSignal;
  /** The answer of each call that this turn has run, by key, in case the turn cannot store it. */
  answers: Map<string, AnsweredCall>;
}

/**
 * One turn of a stored conversation, from taking its lease to releasing it. Gives undefined only for an
 * {@link automaticTurn} that is no longer needed.
 */
export async function takeTurn(
  live: LiveConversation,
  input: TurnInput,
  options: TurnOptions,
): Promise<RunResult | undefined> {
  const { id, shared } = live;
  const { runtime } = shared;
  const { context, onEvent } = options;
  // A host with no principal must still deliver its results after `setOwner` has named an owner.
  const isExempt = input.isNeeded && !runtime.options.principal;
  const checkOwner = isExempt ? undefined : ownerGuard(runtime.options, id, context);

  // 1. Take the lease, once the turns ahead of this one have ended.
  const held = await live.lock.acquire(options, checkOwner);
  let journal: Journal | undefined;
  let isOwner = false;
  try {
    // 2. Read the conversation.
    journal = await Journal.open(shared.store, held.lease, id);
    const stored = journal.confirmed;
    live.stateId = stored?.state.id;

    // 3. Check the owner. Only the owner's context and listener are kept.
    if (stored) checkOwner?.(stored.state);
    isOwner = true;
    live.context = context;
    live.turnListener = onEvent && isolated(runtime.options, onEvent);
    if (!input.isNeeded) live.timeoutsInARow = 0;
    else if (!stored || !input.isNeeded(stored.state)) return undefined;
    if (!stored && input.message === undefined) throw notFound(id);

    // 4. Apply the input. If it does not fit, this throws, and none of it is stored.
    const signal = options.signal ? AbortSignal.any([options.signal, held.signal]) : held.signal;
    const turn: Turn = { live, journal, context, signal, answers: new Map() };
    const params = await paramsFor(shared.options, context).catch(async (error: unknown) => {
      // Claude cannot be asked, but the results of background methods must not die with this process.
      if (stored && live.work.hasResult)
        await saveEndedCalls(stored.state, portsOf(turn, stored, {}));
      throw error;
    });
    const next = stored
      ? await withInput(shared, journal, input, params, context)
      : newConversation(shared, input, params, context);
    live.stateId = next.state.id;

    // 5. Run the loop. It saves before every request and call, so the user's message is stored first.
    const ports = portsOf(turn, next, params);
    try {
      return await runtime.aroundRun(id, () => drive(next.state, ports, input.results));
    } catch (error) {
      // 6. Store what a failed turn has done, so that a retry goes on from there.
      if (error instanceof RunError) await storeFailure(turn, next, input, error);
      throw error;
    }
  } finally {
    live.turnListener = undefined;
    // If the store is down, the lock keeps the lease, and repeats these steps until the store is back.
    await live.lock.release(held, async () => {
      // 7. The last write: whatever the store has not confirmed yet.
      await journal?.flush().catch((error: unknown) => {
        if (!isLeaseLost(error)) throw error;
      });
      // 8. Release the leases of the background calls that have ended, and then the turn's own.
      const state = journal?.confirmed?.state;
      if (journal) await live.callLeases.settle(state);
      await held.release();
      // After another user's attempt, this process may have no context for the owner's turn.
      if (isOwner) turnAfterTimeout(live, state?.waitUntil);
    });
    turnsAfterResults(live);
  }
}

async function paramsFor(options: ConversationsOptions, context: unknown): Promise<JsonObject> {
  const params: unknown =
    typeof options.params === 'function' ? await options.params(context) : options.params;
  if (!isRecord(params) || 'messages' in params) {
    throw new TypeError(
      "params must be the SDK's, such as { model, max_tokens }, without messages.",
    );
  }
  checkParams(params);
  // A copy, since the app may change its object for another conversation meanwhile.
  return { ...params };
}

/** The ports with which the loop goes on from `start`, and stores each step in the turn's journal. */
function portsOf(turn: Turn, start: ConversationData, params: JsonObject): Ports {
  const { live, journal, context, signal, answers } = turn;
  const { id, shared } = live;
  return runPorts(shared.runtime, shared.client, {
    conversationId: id,
    options: { ...shared.options, context, signal },
    params,
    save: (state) => journal.save({ ...start, state }),
    emit: (event) => live.emit(event, start.state.id),
    streamsByDefault: Boolean(live.turnListener ?? live.listener),
    work: live.work,
    // A background method outlives its turn, so it has a lease and a signal of its own.
    backgroundSignal: (call) => live.callLeases.take(call),
    isAlive: (call) => isLeased(call, journal.leases),
    archivedUses: (ids) => journal.archivedUses(ids),
    lateResults: live.lateResults,
    onLateResult: (key, answer) => storeLateResult(shared, id, key, answer),
    onAnswer: (key, answer) => answers.set(key, answer),
  });
}

/** Stores the state that a turn failed in. Throws the store's own error if the failure was the store's. */
async function storeFailure(
  { live, journal, answers }: Turn,
  start: ConversationData,
  input: TurnInput,
  { state, cause }: RunError,
): Promise<void> {
  try {
    if (isLeaseLost(cause)) throw cause;
    // The caller is told that the message was not taken, so it must not turn up later.
    if (cause instanceof ResumeError && input.message !== undefined && !journal.hasWritten) {
      journal.discard();
      throw cause;
    }
    const kept = withoutRefusedMessage({ ...start, state: readState(state) }, input, cause);
    await (kept.state.messages.length > 0 ? journal.save(kept) : journal.delete());
    if (cause instanceof ResumeError) throw cause;
  } catch (error) {
    // The process that took over cannot know how this turn's calls ended.
    if (isLeaseLost(error))
      for (const [key, answer] of answers) storeLateResult(live.shared, live.id, key, answer);
    throw error;
  }
}

/** Takes a turn whenever a background method has ended, until none is left. */
function turnsAfterResults(live: LiveConversation): void {
  const { work, shared } = live;
  if (live.isAwaitingResults) return;
  const deliver = async (): Promise<void> => {
    await automaticTurn(live, () => work.hasResult);
    if (work.hasResult) throw new Error('A result is not stored yet.');
  };
  const deliverAll = async (): Promise<void> => {
    live.isAwaitingResults = true;
    while (work.isBusy || work.hasResult) {
      if (!work.hasResult) await work.nextEnd();
      // If it still fails after `close`, the results are given up and the other methods are aborted.
      if (!(await keepTrying(deliver, shared.closing))) await live.callLeases.settle(undefined);
    }
    live.isAwaitingResults = false;
  };
  void live.keepAliveFor(deliverAll());
}

/** Takes a turn when Claude's `wait` times out. It replaces the timer of any earlier wait. */
function turnAfterTimeout(live: LiveConversation, waitUntil: number | undefined): void {
  const { options, closing } = live.shared;
  live.waitTimer?.abort();
  // Claude could otherwise wait again and again, and pay for a request each time.
  const hasWaitedEnough = live.timeoutsInARow >= withDefaults(options).maxTurns;
  if (waitUntil === undefined || closing.aborted || hasWaitedEnough) return;
  const { signal } = (live.waitTimer = new AbortController());
  const timeOut = async (): Promise<void> => {
    await pause(undefined, Math.ceil(waitUntil - loopNow()) + 1, signal);
    if (signal.aborted) return;
    live.timeoutsInARow += 1;
    await automaticTurn(live, (state) => state.waitUntil === waitUntil);
  };
  void live.keepAliveFor(timeOut());
}

/** A turn that no caller awaits, so its failure is reported and never thrown. */
function automaticTurn(
  live: LiveConversation,
  isNeeded: (state: LoopState) => boolean,
): Promise<unknown> {
  const turn = takeTurn(live, { isNeeded }, { context: live.context });
  return turn.catch((error: unknown) => live.reportFailure(error));
}
