import type Anthropic from '@anthropic-ai/sdk';
import type { OpenCall, PendingCall, StoredState, ToolResult } from '../../core';
import { abortedBeforeStart, copyJson, unknownOutcome } from '../../core';
import { dropOpenServerCalls } from './server-calls';

/** The calls that wait for a decision. */
export function pendingCalls({ calls }: StoredState): PendingCall[] {
  return calls.flatMap(({ block, shown, decision, result }) =>
    shown && !decision && !result
      ? [{ id: block.id, name: block.name, input: copyJson(shown) }]
      : [],
  );
}

/** A call's result or, if it has none, the truth about why not. */
export function resultOf({ block, started, result }: OpenCall): ToolResult {
  return result ?? (started ? unknownOutcome(block) : abortedBeforeStart(block)).result;
}

/** Writes the one user message that answers the last reply's calls. */
export function closeCalls(state: StoredState): StoredState {
  if (state.calls.length === 0) return state;
  const answer: Anthropic.MessageParam = { role: 'user', content: state.calls.map(resultOf) };
  return { ...state, calls: [], messages: [...state.messages, answer] };
}

/** Appends the user's waiting message, which starts a new turn. The calls must be closed. */
export function deliverQueued(state: StoredState): StoredState {
  if (!state.queued) return state;
  const settled = dropOpenServerCalls(state);
  const messages = [...settled.messages, ...state.queued];
  return { ...settled, messages, queued: undefined, ended: undefined, setbacks: undefined };
}

/** The conversation with no call left unanswered, client's or server's. */
export function answeredMessages(state: StoredState): Anthropic.MessageParam[] {
  return [...deliverQueued(dropOpenServerCalls(closeCalls(state))).messages];
}
