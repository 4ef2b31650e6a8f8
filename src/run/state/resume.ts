import {
  canonicalJson,
  quote,
  readDecisions,
  ResumeError,
  transition,
  userMessage,
  wellFormedCopy,
} from '../../core';
import type {
  Approval,
  Decision,
  JsonObject,
  MessageInput,
  RunParams,
  LoopState,
} from '../../core';
import { pendingCalls } from '../history/messages';
import { checkNotBlank, storable } from './start';

/** What `resume` brings to a stored conversation. With none of these, it goes on where it stopped. */
export interface Continuation {
  /** The user's next message. */
  message?: MessageInput;
  /** By call id. A call with no decision stays pending. */
  decisions?: Record<string, Decision>;
  /** Declines the calls that are still pending, so that `message` can go ahead. */
  pending?: 'decline';
  /** Overrides the stored parameters (undefined removes one), but not `system`, `tools`, `messages` or the container. */
  params?: Partial<RunParams>;
}

const REQUIRED_PARAMS = ['model', 'max_tokens'];
const DECLINED: Approval = { approved: false, reason: 'The user moved on before it could run.' };

/** The state to go on from. Throws, and changes nothing, if the continuation does not fit it. */
export function continuedState(
  stored: LoopState,
  continuation: Continuation,
  hasApprover: boolean,
): LoopState {
  const { message, decisions, pending, params } = continuation;
  if (pending !== undefined && pending !== 'decline')
    throw new TypeError(`pending can only be 'decline', but got ${quote(pending)}.`);
  if (message === undefined && bringsNewMessage(stored, params?.messages)) {
    throw new TypeError('resume does not read params.messages. Pass the new one as `message`.');
  }
  const byId = readDecisions(decisions);
  checkCallsExist(stored, byId.keys());
  const isDeciding = stored.calls.some(
    ({ block, stage }) => stage !== 'answered' && byId.has(block.id),
  );
  // A message on its own moves on from calls that a crash or an abort kept from starting.
  const movesOn = message !== undefined && !isDeciding && pendingCalls(stored).length === 0;
  const calls = stored.calls.map((call) => {
    const declines = pending !== undefined || (movesOn && !call.decision);
    const decision = byId.get(call.block.id) ?? (declines ? DECLINED : undefined);
    return decision ? transition(call, { type: 'decide', decision }) : call;
  });
  const state = { ...withParams(stored, params), calls };
  if (message === undefined) return isRetry(state) ? { ...state, ended: undefined } : state;

  const undecided = hasApprover ? [] : pendingCalls(state);
  if (undecided.length > 0) {
    const ids = undecided.map(({ id }) => id).join(', ');
    throw new ResumeError(
      'CALLS_PENDING',
      `Calls are still pending (${ids}). Give decisions for them, or send the message with pending: 'decline'.`,
    );
  }
  const next = userMessage(message);
  checkNotBlank(next);
  return { ...state, queued: [...(state.queued ?? []), next] };
}

// The first run's params may come again whole, and then their messages are in the history.
function bringsNewMessage({ messages }: LoopState, given: readonly unknown[] = []): boolean {
  if (given.length === 0) return false;
  return canonicalJson(wellFormedCopy(given.at(-1))) !== canonicalJson(messages[given.length - 1]);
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

function checkCallsExist({ calls, callIds }: LoopState, ids: Iterable<string>): void {
  for (const id of ids) {
    const call = calls.find(({ block }) => block.id === id);
    // A decision that comes again, after its call was answered, is harmless.
    const isKnown = call ? call.stage !== 'new' : callIds.includes(id);
    if (!isKnown)
      throw new ResumeError(
        'NO_SUCH_CALL',
        `No call with the id ${quote(id)} waits for a decision.`,
      );
  }
}

// Nothing of the last reply was kept, so the same request can be tried again, on another model say.
function isRetry({ ended, lastReply, messages }: LoopState): boolean {
  return (
    (ended === 'refused' || ended === 'stopped') &&
    lastReply?.content.length === 0 &&
    messages.at(-1)?.role !== 'assistant'
  );
}
