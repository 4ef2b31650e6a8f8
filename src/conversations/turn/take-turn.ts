import { types } from 'node:util';
import { isRecord, ResumeError, RunError } from '../../core';
import type { JsonObject, RunResult } from '../../core';
import { principalOf } from '../../call';
import { checkAnswer, checkParams, isolated, loopNow } from '../../host';
import { drive, readState } from '../../run';
import type { LiveConversation } from '../live-conversation';
import type { ConversationsOptions, TurnOptions } from '../options';
import { notFound, ownerGuard } from '../owners';
import { isLeaseLost } from '../storage/held-lease';
import { Journal } from '../log/journal';
import type { ConversationData } from '../log/document';
import { isStoreDown } from '../storage/retrying-store';
import { newConversation, withInput } from './apply-input';
import type { TurnInput } from './apply-input';
import { contextOfAutomaticTurn, turnAfterOutage } from './automatic-turns';
import { turnAfterTimeout, turnsAfterResults } from './automatic-turns';
import type { AutomaticTurn } from './automatic-turns';
import { withoutClaims } from './call-leases';
import { begun, describeFailure, openCalls } from './latest-turn';
import { STOP, storedRequests } from './stop-requests';
import { StopSignal } from './stop-signal';
import { Turn } from './turn';
import type { TurnParts } from './turn';

/**
 * One turn of a stored conversation, from taking its lease to releasing it. Gives undefined only for a
 * turn that nobody started, if that is not needed.
 */
export async function takeTurn(
  live: LiveConversation,
  input: TurnInput,
  options: TurnOptions,
): Promise<RunResult | undefined> {
  const { id, shared } = live;
  const { runtime, store } = shared;
  const { isNeeded } = input;
  const checkOwner = isNeeded ? undefined : ownerGuard(runtime.options, id, options.context);
  const takeAnother: AutomaticTurn = (when) => takeTurn(live, { isNeeded: when }, {});

  // 1. Take the lease, once the turns ahead of this one have ended.
  const arrive = live.expectTurn();
  const held = await live.lock.acquire(options, checkOwner, arrive);
  let journal: Journal | undefined;
  let stop: StopSignal | undefined;
  try {
    // 2. Read the conversation.
    const readAt = loopNow();
    const [opened, stops] = await Promise.all([
      Journal.open(store, held.lease, id),
      storedRequests(store, held.lease.conversationId, [STOP]),
    ]);
    journal = opened;
    live.stateId = journal.confirmed?.state.id;

    // 3. Check the owner. Only the owner's context is kept.
    if (journal.confirmed) checkOwner?.(journal.confirmed.state);
    if (!isNeeded) live.context = options.context;
    const parts: TurnParts = { live, journal, held, context: options.context ?? live.context };

    // 4. Carry out a stop of the previous turn, if no process has yet.
    if (journal.confirmed && stops.length > 0)
      await new Turn(parts, journal.confirmed).storeEarlierStop();
    const stored = journal.confirmed;

    // 5. A turn that nobody started needs a reason and a context. Without a context it only stores.
    if (isNeeded) {
      if (!stored || !isNeeded(stored.state)) return undefined;
      const found = await contextOfAutomaticTurn(live, stored);
      if (!found) return await new Turn(parts, stored).storeResults();
      parts.context = found.context;
    } else if (!stored && (input.message === undefined || input.replaces !== undefined))
      throw notFound(id);

    // 6. Go on with the conversation, until the loop ends or the turn is stopped.
    const owner = stored ? stored.state.principal : principalOf(runtime.options, parts.context);
    live.stop = stop = new StopSignal(store, held.lease.conversationId, owner, readAt);
    live.turnListener = options.onEvent && isolated(runtime.options, options.onEvent);
    arrive();
    return await goOn(parts, input, options.signal ?? undefined, stop);
  } catch (error) {
    if (input.decisions && stop && isStoreDown(error)) turnAfterOutage(live, takeAnother);
    throw error;
  } finally {
    arrive();
    stop?.close();
    live.stop = live.turnListener = live.reply = undefined;
    // If the store is down, the lock keeps the lease, and repeats these steps until the store is back.
    await live.lock.release(held, async () => {
      // 7. The last write: whatever the store has not confirmed yet.
      await journal?.flush().catch((error: unknown) => {
        if (!isLeaseLost(error)) throw error;
      });
      // 8. Release the leases of the background calls that have ended, and then the turn's own.
      const { state, paused } = journal?.confirmed ?? {};
      if (journal) await live.callLeases.settle(state);
      await held.release();
      if (stop || paused)
        turnAfterTimeout(live, paused ? undefined : state?.waitUntil, takeAnother);
    });
    stop?.end();
    turnsAfterResults(live, takeAnother);
  }
}

/** Applies a turn's input, runs the loop, and stores how that has ended. */
async function goOn(
  parts: TurnParts,
  input: TurnInput,
  signal: AbortSignal | undefined,
  stop: StopSignal,
): Promise<RunResult> {
  const { live, journal, held, context } = parts;
  const { id, shared } = live;
  const stored = journal.confirmed;
  const params = await paramsFor(shared.options, context).catch(async (error: unknown) => {
    // Claude cannot be asked, but the results of background methods must not die with this process.
    if (stored && live.work.hasResult) {
      const outcome = input.isNeeded
        ? { ...stored.outcome, error: describeFailure(error) }
        : stored.outcome;
      await new Turn(parts, { ...stored, outcome }).storeResults();
    }
    throw error;
  });

  // If the input does not fit, this throws, and none of it is stored.
  const results =
    stored && input.answer ? await resultsOf(parts, stored, input.answer) : input.results;
  const applied = stored
    ? await withInput(live, journal, { ...input, results }, params, context)
    : newConversation(shared, input, params, context);
  const next = begun(stored, applied, input);
  live.stateId = next.state.id;
  if (stored && next.paused === 'stopped') return new Turn(parts, stored).storeResults(results);
  // An edit ends the open calls after its message.
  const isEnded = ({ key }: { key: string }): boolean =>
    !openCalls(next.state).some((call) => call.key === key);
  if (stored) await live.callLeases.abort(openCalls(stored.state).filter(isEnded), held.lease);

  // The loop saves before every request and call, so the user's message is stored first.
  const contextId = input.isNeeded ? next.contextId : live.contextId;
  const turn = new Turn(parts, { ...next, contextId, paused: undefined });
  return shared.runtime.aroundRun(id, async () => {
    const ports = turn.ports({ params, signal, stop });
    const state = withoutClaims(next.state, shared.runtime);
    const ending = await drive(state, ports, results).catch((error: RunError) => error);
    stop.close();
    const hasFailed = ending instanceof RunError;
    if (stop.signal.aborted && !(hasFailed && isLeaseLost(ending.cause))) {
      const result = await turn.storeStop(readState(ending.state));
      stop.isCarriedOut = true;
      return { ...result, usage: ending.usage, calls: [...ending.calls, ...result.calls] };
    }
    if (!hasFailed) return turn.storeEnding(ending).then(() => ending);
    const how = {
      isAborted: signal?.aborted,
      isSending: input.message !== undefined || input.regenerates === true,
    };
    await turn.storeFailure(readState(ending.state), ending.cause, how);
    throw ending;
  });
}

/** The results that an answer gives, once it is checked. */
async function resultsOf(
  { live, context }: TurnParts,
  { state }: ConversationData,
  { callId, value }: NonNullable<TurnInput['answer']>,
): Promise<Record<string, unknown>> {
  const { runtime } = live.shared;
  if (!types.isNativeError(value)) return checkAnswer(runtime, state, callId, value, context);
  // An error has no shape to check, but it too may end only a call that takes an answer.
  await checkAnswer(runtime, state, callId, undefined, context).catch((error: unknown) => {
    if (!(error instanceof ResumeError && error.code === 'INVALID_ANSWER')) throw error;
  });
  return { [callId]: value };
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
