import type Anthropic from '@anthropic-ai/sdk';
import { abortedBeforeStart, assistantMessage } from '../../core';
import { isUnderWay, transition, unknownOutcome, userMessage } from '../../core';
import type { Block, Call, LoopState, ToolResult } from '../../core';
import { takeNotices } from '../background/interrupted';
import { canStayOpen } from '../background/open-calls';
import { currentMessages } from './sent/current';
import { fitMedia } from './media';
import { STOPPED } from './notices';
import { dropOpenServerCalls } from './server-calls';

/** A call's result or, if it has none, an error that says whether it may have run. */
export function resultOf(call: Call): ToolResult {
  if (call.stage === 'answered') return call.result;
  return (call.stage === 'started' || isUnderWay(call) ? unknownOutcome : abortedBeforeStart)(
    call.block,
  ).result;
}

/** The result that tells Claude that a call is still open. It must not have `is_error`. */
export function runningResult(call: Call): Block {
  const note = isUnderWay(call) ? call.note?.trim().toWellFormed() : undefined;
  const usual =
    call.stage === 'awaiting_approval'
      ? 'The call is waiting for approval, and has not run. Its result will follow.'
      : isUnderWay(call) || call.stage === 'answered'
        ? 'The call is running in the background. Its result will follow.'
        : 'The call is waiting behind one that needs approval. Its result will follow.';
  const result = { tool_use_id: call.block.id, content: note || usual, status: 'running' };
  return { type: 'tool_result', ...result };
}

/** Whether a call of the last reply gets a running result, and its real one later. */
export function staysOpen(state: LoopState, call: Call): boolean {
  if (call.stage === 'deferred') return canStayOpen(state, call.block);
  if (call.stage === 'running') return true;
  const hasNotBegun = call.stage !== 'answered' && call.stage !== 'started';
  return state.keep === true && hasNotBegun && canStayOpen(state, call.block);
}

/** Writes the one user message that answers the last reply's calls, with any updates on earlier ones. */
export function closeCalls(state: LoopState): LoopState {
  if (state.calls.length === 0) return state;
  const open = state.calls.filter((call) => staysOpen(state, call));
  const results = state.calls.map((call) =>
    open.includes(call) ? runningResult(call) : resultOf(call),
  );
  // While a server call is open, the API takes nothing but the results that it waits for.
  const { updates, background = [] } = state.serverCalls
    ? { ...state, updates: [] }
    : takeUpdates(state);
  return {
    ...state,
    calls: [],
    keep: undefined,
    waitUntil: undefined,
    background: nonEmpty([...background, open.map(withoutNote)]),
    messages: fitMedia([...state.messages, resultsMessage([...results, ...updates])]),
  };
}

/** Appends late results and the user's waiting message. Either starts a new turn. The calls must be closed. */
export function deliver(state: LoopState): LoopState {
  const hasLateResult = state.background?.flat().some(({ stage }) => stage === 'answered');
  if (!state.queued && !(state.ended && hasLateResult)) {
    // A notice starts no turn, and the API takes no text while a server call is open.
    return state.ended || state.serverCalls ? state : withNotices(state);
  }
  const settled = dropOpenServerCalls(state);
  const messages = [...settled.messages];
  // Results must open a user's turn. If Claude has yet to answer the last one, they wait for that.
  if (hasLateResult && state.ended && messages.at(-1)?.role !== 'assistant') {
    messages.push(assistantMessage([]));
  }
  const { updates, background } =
    messages.at(-1)?.role === 'assistant' ? takeUpdates(state) : { ...state, updates: [] };
  if (updates.length > 0) messages.push(resultsMessage(updates));
  // Claude would otherwise take up the stopped request again, along with what is new.
  if (state.reason === 'cancelled') messages.push(userMessage(STOPPED));
  const noticed = withNotices({ ...settled, background, messages });
  return {
    ...noticed,
    messages: fitMedia([...noticed.messages, ...(state.queued ?? [])]),
    queued: undefined,
    ended: undefined,
    reason: undefined,
    setbacks: undefined,
    corrections: undefined,
  };
}

/** The state with no call left unanswered, client's or server's. Its messages are what was really said. */
export function withAnswers(state: LoopState): LoopState {
  const closed = dropOpenServerCalls(closeCalls(state));
  return closed.queued ? deliver(closed) : closed;
}

/** The same conversation as Claude gets it. */
export function answeredMessages(state: LoopState): Anthropic.MessageParam[] {
  return currentMessages(withAnswers(state));
}

function withNotices(state: LoopState): LoopState {
  const [notices, rest] = takeNotices(state);
  return notices.length > 0 ? { ...rest, messages: [...state.messages, ...notices] } : state;
}

/** The late results and the progress that Claude has not been told, and the calls that stay open. */
function takeUpdates(state: LoopState): { updates: Block[]; background: LoopState['background'] } {
  if (!state.background) return { updates: [], background: undefined };
  const updates = state.background.flat().flatMap((call) => {
    if (call.stage === 'answered') return [finalResult(call.result)];
    return isUnderWay(call) && call.note ? [runningResult(call)] : [];
  });
  const open = state.background.map((calls) =>
    calls.filter(({ stage }) => stage !== 'answered').map(withoutNote),
  );
  return { updates, background: nonEmpty(open) };
}

// The API takes an empty result for an ordinary call, but not as the end of a running one.
function finalResult(result: ToolResult): ToolResult {
  const { content } = result;
  const isEmpty = (typeof content === 'string' ? content.trim() : content).length === 0;
  return isEmpty ? { ...result, content: 'Done.' } : result;
}

function withoutNote(call: Call): Call {
  return transition(call, { type: 'note', note: undefined });
}

function nonEmpty(batches: Call[][]): Call[][] | undefined {
  const kept = batches.filter((calls) => calls.length > 0);
  return kept.length > 0 ? kept : undefined;
}

function resultsMessage(content: Block[]): Anthropic.MessageParam {
  return { role: 'user', content } as Anthropic.MessageParam;
}
