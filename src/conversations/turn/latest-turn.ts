// What a conversation records of its latest turn: a user's message, and all that has followed it.
import { blocksOf, idOf, isApiError, isRecord, isUnderWay, ResumeError } from '../../core';
import type { Call, LoopState } from '../../core';
import { allCalls, isAutomatic, isResult } from '../../run';
import type { ConversationData } from '../log/document';
import type { TurnInput } from './apply-input';

/** The calls that a stop of the latest turn ends. */
export function callsOfLatestTurn({ state, earlierCalls }: ConversationData): Call[] {
  const earlier = earlierCalls ?? callsBeforeLastMessage(state);
  return openCalls(state).filter(({ key }) => !earlier.includes(key));
}

/** The calls that have no result yet. */
export function openCalls(state: LoopState): Call[] {
  return allCalls(state).filter(({ stage }) => stage !== 'answered');
}

/**
 * The conversation as a turn begins, given how it was `before` the turn's input. A new message, decision
 * or answer ends a pause.
 */
export function begun(
  before: ConversationData | undefined,
  next: ConversationData,
  { isNeeded, answer }: TurnInput,
): ConversationData {
  if (!before) return next;
  const { recoveries } = next.outcome ?? {};
  // A turn that nobody started gives Claude no more requests than it had left.
  const state = isNeeded ? { ...next.state, turns: before.state.turns } : next.state;
  const data = { ...next, state, outcome: recoveries && { recoveries } };
  const undecided = openCalls(before.state).filter(({ decision }) => !decision);
  // A call that is approved in this turn runs in it, whenever Claude made it.
  const isDecidedNow = ({ key, decision }: Call): boolean =>
    decision !== undefined && undecided.some((call) => call.key === key);
  const { queued, ended } = state;
  const hasMessage = queued !== undefined && queued.at(-1) !== before.state.queued?.at(-1);
  const open = openCalls(state);
  if (!hasMessage && !open.some(isDecidedNow)) {
    const goesOn = !ended || open.some((call) => idOf(call) === answer?.callId);
    return goesOn ? { ...data, paused: undefined } : data;
  }

  const own = hasMessage ? [] : callsOfLatestTurn(before).map(({ key }) => key);
  const earlier = open.filter((call) => !own.includes(call.key) && !isDecidedNow(call));
  const isPlain = earlier.length === 0 && callsBeforeLastMessage(next.state).length === 0;
  return {
    ...data,
    paused: undefined,
    earlierCalls: isPlain ? undefined : earlier.map(({ key }) => key),
  };
}

/** Whether a turn may follow that nobody starts. */
export function mayGoOnByItself(state: LoopState): boolean {
  const isDue = (call: Call): boolean => isUnderWay(call) || call.stage === 'decided';
  return state.waitUntil !== undefined || allCalls(state).some(isDue);
}

/** Why a turn failed, for its user. An error's own words may name a key, a balance or a query. */
export function describeFailure(cause: unknown): string {
  if (cause instanceof ResumeError) return 'The conversation could not be stored.';
  if (!isApiError(cause) || !isRecord(cause)) return 'The turn failed.';
  const { status } = cause;
  return typeof status === 'number'
    ? `The request to Claude failed with status ${status}.`
    : 'The request to Claude failed.';
}

// A summary may put the user's message before earlier calls, which is why `earlierCalls` is stored.
function callsBeforeLastMessage(state: LoopState): string[] {
  const open = openCalls(state);
  if (open.length === 0) return [];
  const messages = [...state.messages, ...(state.queued ?? [])];
  // Not by its id, which the copy that a summary carried over may lack.
  const last = messages.findLastIndex(
    (one) => one.role === 'user' && !isAutomatic(one) && !blocksOf(one).some(isResult),
  );
  const later = messages.slice(last + 1).flatMap(blocksOf) as { id?: string }[];
  return open.filter(({ block }) => !later.some(({ id }) => id === block.id)).map(({ key }) => key);
}
