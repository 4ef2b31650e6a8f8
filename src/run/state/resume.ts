import { isSameJson, idOf, isRecord, isUnderWay, quote, readDecisions } from '../../core';
import { ResumeError, transition, userMessage, wellFormedCopy } from '../../core';
import type { Approval, Call, Decision, JsonObject, LoopState } from '../../core';
import type { MessageInput, RunParams } from '../../core';
import { allCalls, canStayOpen, hasWaitTool, mapCalls } from '../background/open-calls';
import { withoutId } from '../history/sent/current';
import { asUsers } from '../history/turns';
import { checkNotBlank, storable } from './start';

/** What `resume` brings to a stored conversation. With none of these, it goes on where it stopped. */
export interface Continuation {
  /** The user's next message. */
  message?: MessageInput;
  /** By call id. A call with no decision stays pending. */
  decisions?: Record<string, Decision>;
  /** By call id, the results of deferred calls. An `Error` fails its call. */
  results?: Record<string, unknown>;
  /** Lets `message` go ahead of the pending calls: declines them, or keeps them open (needs `asyncTools`). */
  pending?: 'decline' | 'keep';
  /**
   * Overrides the stored parameters (undefined removes one), but not `messages` or the container.
   * `system` and `tools` are ignored with `refresh: false`.
   */
  params?: Partial<RunParams>;
}

const REQUIRED_PARAMS = ['model', 'max_tokens'];
const DECLINED: Approval = { approved: false, reason: 'The user moved on before it could run.' };

/**
 * The state to go on from. Throws, and changes nothing, if the continuation does not fit it.
 * `receivedAt` is for one that has waited, since its approvals are judged by when they came.
 */
export function continuedState(
  stored: LoopState,
  continuation: Continuation,
  hasApprover: boolean,
  receivedAt?: number,
): LoopState {
  checkContinuation(stored, continuation);
  const { message, pending, params } = continuation;
  const updated = withParams(withTurns(stored, continuation), params);
  const decided = withDecisions(updated, continuation, receivedAt);
  if (message === undefined) return isRetry(decided) ? { ...decided, ended: undefined } : decided;

  const keep = pending === 'keep' && decided.calls.length > 0 && hasWaitTool(decided);
  const undecided = decided.calls.filter(isPending);
  if (undecided.length > 0 && !hasApprover && !keep) {
    throw new ResumeError(
      'CALLS_PENDING',
      `Calls are still pending (${undecided.map(idOf).join(', ')}). Give decisions for them, or send the message with pending: 'decline'. pending: 'keep' works in a conversation that began with asyncTools.`,
    );
  }
  const next = asUsers(userMessage(message));
  checkNotBlank(next);
  return { ...decided, queued: [...(decided.queued ?? []), next], keep: keep || undefined };
}

function checkContinuation(stored: LoopState, continuation: Continuation): void {
  const { message, pending, params, results = {} } = continuation;
  if (pending !== undefined && pending !== 'decline' && pending !== 'keep') {
    throw new TypeError(`pending can only be 'decline' or 'keep', but got ${quote(pending)}.`);
  }
  if (message === undefined && bringsNewMessage(stored, params?.messages)) {
    throw new TypeError('resume does not read params.messages. Pass the new one as `message`.');
  }
  if (!isRecord(results) || Symbol.iterator in results) {
    throw new TypeError('results must be a plain object that maps call ids to values.');
  }
  const hasBegun = (call: Call): boolean =>
    isUnderWay(call) || call.stage === 'started' || call.stage === 'answered';
  checkIds(stored, Object.keys(results), hasBegun, 'a result');
}

/** A job's result gives Claude no new turns, or it could retry a failing job for ever. A person does. */
function withTurns(
  state: LoopState,
  { message, decisions, results = {} }: Continuation,
): LoopState {
  const isFromPerson = message !== undefined || Object.keys(decisions ?? {}).length > 0;
  return isFromPerson || Object.keys(results).length === 0 ? { ...state, turns: undefined } : state;
}

function withDecisions(
  state: LoopState,
  { message, decisions, pending }: Continuation,
  at: number | undefined,
): LoopState {
  const byId = readDecisions(decisions);
  checkIds(state, byId.keys(), ({ stage }) => stage !== 'new', 'a decision');
  const isDeciding = state.calls.some((call) => call.stage !== 'answered' && byId.has(idOf(call)));
  // A message on its own moves on from calls that a crash or an abort kept from starting.
  const movesOn = message !== undefined && !isDeciding && !state.calls.some(isPending);
  const mustKeep = message !== undefined && pending === 'keep' && hasWaitTool(state);
  return mapCalls(state, (call) => {
    const isInTheWay = movesOn || (mustKeep && !canStayOpen(state, call.block));
    const declines =
      pending === 'decline' || (isInTheWay && !call.decision && state.calls.includes(call));
    const decision = byId.get(idOf(call)) ?? (declines ? DECLINED : undefined);
    return decision ? transition(call, { type: 'decide', decision, at }) : call;
  });
}

function isPending({ stage }: Call): boolean {
  return stage === 'awaiting_approval';
}

// The first run's params may come again whole, and then their messages are in the history.
function bringsNewMessage({ messages }: LoopState, given: readonly unknown[] = []): boolean {
  if (given.length === 0) return false;
  const stored = messages[given.length - 1];
  return !isSameJson(wellFormedCopy(given.at(-1)), stored && withoutId(stored));
}

function withParams(state: LoopState, params: Continuation['params']): LoopState {
  if (!params) return state;
  const { system: _, tools: __, messages: ___, container, ...overrides } = params as JsonObject;
  const removed = Object.keys(overrides).filter(
    (key) => overrides[key] === undefined && !REQUIRED_PARAMS.includes(key),
  );
  const kept = Object.fromEntries(
    Object.entries(state.params).filter(([key]) => !removed.includes(key)),
  );
  const merged = { ...state, params: { ...kept, ...storable(wellFormedCopy(overrides)) } };
  // The way out for a conversation whose container has expired.
  return container === null
    ? { ...merged, container: undefined, params: { ...merged.params, container } }
    : merged;
}

function checkIds(
  state: LoopState,
  ids: Iterable<string>,
  takesIt: (call: Call) => boolean,
  what: string,
): void {
  for (const id of ids) {
    const call = allCalls(state).find((open) => idOf(open) === id);
    // A decision or a result that comes again, after its call was answered, is harmless.
    if (call ? takesIt(call) : wasUsed(state, id)) continue;
    throw new ResumeError('NO_SUCH_CALL', `No call with the id ${quote(id)} waits for ${what}.`);
  }
}

function wasUsed({ callIds }: LoopState, id: string): boolean {
  const [, sentId, use] = /^(.*):([1-9]\d*)$/.exec(id) ?? [];
  return callIds.includes(id) || callIds.filter((one) => one === sentId).length >= Number(use);
}

// Nothing of the last reply was kept, so the same request can be tried again, on another model say.
function isRetry({ ended, lastReply, messages }: LoopState): boolean {
  return (
    (ended === 'refused' || ended === 'stopped') &&
    lastReply?.content.length === 0 &&
    messages.at(-1)?.role !== 'assistant'
  );
}
