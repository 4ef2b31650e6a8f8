import { readDecision } from '../core/approval';
import type { Approval, Decision } from '../core/approval';
import { isRecord, wellFormedCopy } from '../core/json';
import type { JsonObject } from '../core/json';
import { userMessage } from '../core/messages';
import type { MessageInput } from '../core/messages';
import type { RunParams } from '../core/run';
import type { OpenCall, StoredState } from '../core/state';
import { quote } from '../core/text';
import { pendingCalls } from './history';
import { storable } from './start';

/** What `resume` brings to a stored conversation. With none of these, it goes on where it stopped. */
export interface Continuation {
  /** The user's next message. */
  message?: MessageInput;
  /** By call id. A call with no decision stays pending. */
  decisions?: Record<string, Decision>;
  /** Declines the calls that are still pending, so that `message` can go ahead. */
  pending?: 'decline';
  /** Overrides the stored parameters, but not `system`, `tools`, `messages` or the container. */
  params?: Partial<RunParams>;
}

const DECLINED: Approval = { approved: false, reason: 'The user moved on without deciding.' };

/** The state to go on from. Throws, and changes nothing, if the continuation does not fit it. */
export function continuedState(
  stored: StoredState,
  continuation: Continuation,
  hasApprover: boolean,
): StoredState {
  const { message, decisions = {}, pending, params } = continuation;
  if (pending !== undefined && pending !== 'decline')
    throw new TypeError(`pending can only be 'decline', but got ${quote(pending)}.`);
  const state = { ...withParams(stored, params), calls: decidedCalls(stored, decisions) };
  if (pending) state.calls = state.calls.map(decline);
  if (message === undefined) return isRetry(state) ? { ...state, ended: undefined } : state;

  const undecided = hasApprover ? [] : pendingCalls(state);
  if (undecided.length > 0) {
    const ids = undecided.map(({ id }) => id).join(', ');
    throw new Error(
      `Calls are still pending (${ids}). Give decisions for them, or send the message with pending: 'decline'.`,
    );
  }
  const next = userMessage(message);
  if ((typeof next.content === 'string' ? next.content.trim() : next.content).length === 0) {
    throw new TypeError('The message is blank, and the API would refuse it.');
  }
  return { ...state, queued: [...(state.queued ?? []), next] };
}

function withParams(state: StoredState, params: Continuation['params']): StoredState {
  if (!params) return state;
  const {
    system: _,
    tools: __,
    messages: ___,
    container,
    ...overrides
  } = wellFormedCopy(params as JsonObject);
  const merged = { ...state, params: { ...state.params, ...storable(overrides) } };
  // The way out for a conversation whose container has expired.
  return container === null
    ? { ...merged, container: undefined, params: { ...merged.params, container } }
    : merged;
}

function decidedCalls({ calls, callIds }: StoredState, decisions: unknown): OpenCall[] {
  if (Object.prototype.toString.call(decisions) !== '[object Object]' || !isRecord(decisions)) {
    throw new TypeError('decisions must be a plain object that maps call ids to decisions.');
  }
  const byId = new Map(
    Object.entries(decisions).map(([id, decision]) => [id, readDecision(decision)]),
  );
  for (const id of byId.keys()) {
    const call = calls.find(({ block }) => block.id === id);
    // A decision that comes again, after its call was answered, is harmless.
    const isKnown = call
      ? Boolean(call.shown ?? call.result ?? call.started)
      : callIds.includes(id);
    if (!isKnown) throw new Error(`No call with the id ${quote(id)} waits for a decision.`);
  }
  return calls.map((call) => {
    const decision = byId.get(call.block.id);
    const isSettled = call.result ?? (call.started && (call.decision ?? !call.shown));
    return decision && !isSettled ? { ...call, decision } : call;
  });
}

// The calls that waited behind a declined one are declined with it.
function decline(call: OpenCall): OpenCall {
  const { result, decision, started, shown } = call;
  return result || decision || (started && !shown) ? call : { ...call, decision: DECLINED };
}

// Nothing of the last reply was kept, so the same request can be tried again, on another model say.
function isRetry({ ended, lastReply, messages }: StoredState): boolean {
  return (
    (ended === 'refused' || ended === 'stopped') &&
    lastReply?.content.length === 0 &&
    messages.at(-1)?.role !== 'assistant'
  );
}
