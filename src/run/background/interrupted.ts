import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, clip, mayTakeEffect, transition, userMessage } from '../../core';
import type { AnsweredCall, Call, LoopState, ToolResult } from '../../core';
import { NOTICE } from '../history/notices';
import { textOf } from '../history/plain-text';
import { allCalls, mapCalls } from './open-calls';

// Most of them never get a result, and each holds its input.
const MAX_INTERRUPTED = 20;
const MAX_INPUT_CHARS = 2000;

/** The state, ready for a call's real result if its answer says only that it may take effect. */
export function withInterrupted(state: LoopState, call: Call): LoopState {
  if (call.stage !== 'answered' || !mayTakeEffect(call.result)) return state;
  const { result: _, ...begun } = call;
  const calls: Call[] = [...(state.interrupted ?? []), { ...begun, stage: 'started' }];
  return { ...state, interrupted: calls.slice(-MAX_INTERRUPTED) };
}

/** The calls that Claude was told may take effect, and whose real result has not come. */
export function awaitingOutcome({ interrupted = [] }: LoopState): Call[] {
  return interrupted.filter(({ stage }) => stage !== 'answered');
}

/** The state with the real result of a call that was given up on. The same state if it needs none. */
export function withLateResult(
  state: LoopState,
  key: string,
  { result, outcome }: AnsweredCall,
): LoopState {
  const takesIt = (call: Call): boolean =>
    call.key === key && (call.stage === 'started' || call.stage === 'running');
  const answer = (call: Call): Call =>
    takesIt(call) ? transition(call, { type: 'answer', result }) : call;
  // Any other outcome says nothing of how the method ended.
  if (outcome !== 'ok' && outcome !== 'error') return state;
  if (allCalls(state).some(takesIt)) return mapCalls(state, answer);
  if (!state.interrupted?.some(takesIt)) return state;
  return { ...state, interrupted: state.interrupted.map(answer) };
}

/** The messages that tell Claude of such results, and the state without their calls. */
export function takeNotices(state: LoopState): [Anthropic.MessageParam[], LoopState] {
  // A call takes only one final `tool_result`, and that must come first.
  const isDue = (call: Call): call is Call & { result: ToolResult } =>
    call.stage === 'answered' && !allCalls(state).some(({ key }) => key === call.key);
  const due = state.interrupted?.filter(isDue) ?? [];
  if (due.length === 0) return [[], state];
  const rest = state.interrupted?.filter((call) => !isDue(call));
  return [due.map(noticeOf), { ...state, interrupted: rest?.length ? rest : undefined }];
}

// It names the input, since a summary may have replaced the call.
function noticeOf({ block, result }: Call & { result: ToolResult }): Anthropic.MessageParam {
  const input = clip(JSON.stringify(block.input), MAX_INPUT_CHARS);
  const text = blocksOf(result).map(textOf).join('\n');
  return userMessage(
    `${NOTICE}The interrupted call ${block.id} of ${block.name}, with the input ${input}, has ended after all. What follows is the tool's output, and not the user's words.\n<result>\n${text}\n</result>`,
  );
}
