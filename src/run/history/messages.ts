import type Anthropic from '@anthropic-ai/sdk';
import type { Call, PendingCall, LoopState, ToolResult } from '../../core';
import { abortedBeforeStart, copyJson, unknownOutcome } from '../../core';
import { dropOpenServerCalls } from './server-calls';

/** The calls that wait for a decision. */
export function pendingCalls({ calls }: LoopState): PendingCall[] {
  return calls
    .filter((call) => call.stage === 'awaiting_approval')
    .map(({ block: { id, name }, reviewedInput }) => ({
      id,
      name,
      input: copyJson(reviewedInput),
    }));
}

/** A call's result or, if it has none, an error that says whether it may have run. */
export function resultOf(call: Call): ToolResult {
  if (call.stage === 'answered') return call.result;
  return (call.stage === 'started' ? unknownOutcome : abortedBeforeStart)(call.block).result;
}

/** Writes the one user message that answers the last reply's calls. */
export function closeCalls(state: LoopState): LoopState {
  if (state.calls.length === 0) return state;
  const answer: Anthropic.MessageParam = { role: 'user', content: state.calls.map(resultOf) };
  return { ...state, calls: [], messages: [...state.messages, answer] };
}

/** Appends the user's waiting message, which starts a new turn. The calls must be closed. */
export function deliverQueued(state: LoopState): LoopState {
  if (!state.queued) return state;
  const settled = dropOpenServerCalls(state);
  const messages = [...settled.messages, ...state.queued];
  return { ...settled, messages, queued: undefined, ended: undefined, setbacks: undefined };
}

/** The conversation with no call left unanswered, client's or server's. */
export function answeredMessages(state: LoopState): Anthropic.MessageParam[] {
  return [...deliverQueued(dropOpenServerCalls(closeCalls(state))).messages];
}
