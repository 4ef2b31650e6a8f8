import { copyJson, idOf, isProgrammatic, isUnderWay, transition } from '../../core';
import type { Call, CallEvent, JsonObject, LoopState, PendingCall } from '../../core';
import type { RunningCall, ToolUse } from '../../core';

/** The API's tool that Claude calls when it has nothing to do until a result comes. */
export const WAIT_TOOL = Object.freeze({ type: 'wait_20261101', name: 'wait' });

/** The tools that a conversation's requests declare. */
export function toolsOf({ params }: LoopState): readonly JsonObject[] {
  return Array.isArray(params.tools) ? (params.tools as JsonObject[]) : [];
}

/** Whether the conversation declares the `wait` tool, without which no call can stay open. */
export function hasWaitTool(state: LoopState): boolean {
  return toolsOf(state).some(({ type }) => type === WAIT_TOOL.type);
}

/** Whether a call is Claude's `wait`, which the loop answers itself. */
export function isWait(state: LoopState, { name, toolset_name: toolset }: ToolUse): boolean {
  return name === WAIT_TOOL.name && !toolset && hasWaitTool(state);
}

/** Whether the API takes a `running` result for a call: a direct one, of a custom tool that is declared. */
export function canStayOpen(state: LoopState, block: ToolUse): boolean {
  if (block.toolset_name || isProgrammatic(block) || !hasWaitTool(state)) return false;
  return toolsOf(state).some((tool) => tool.name === block.name && 'input_schema' in tool);
}

/** Every call whose result Claude has not been sent, oldest first. */
export function allCalls({ background, calls }: LoopState): Call[] {
  return background ? [...background.flat(), ...calls] : calls;
}

/** The state with each of {@link allCalls} replaced by what `change` gives. */
export function mapCalls(state: LoopState, change: (call: Call) => Call): LoopState {
  const background = state.background?.map((calls) => calls.map(change));
  return { ...state, background, calls: state.calls.map(change) };
}

/** The state after something has happened to one call. */
export function withEvent(state: LoopState, { key }: Call, event: CallEvent): LoopState {
  return mapCalls(state, (call) => (call.key === key ? transition(call, event) : call));
}

/** The calls that wait for a decision. */
export function pendingCalls(state: LoopState): PendingCall[] {
  return allCalls(state)
    .filter((call) => call.stage === 'awaiting_approval')
    .map((call) => ({
      id: idOf(call),
      name: call.block.name,
      input: copyJson(call.reviewedInput),
    }));
}

/** The calls that are open while the conversation goes on. */
export function runningCalls({ background = [], calls }: LoopState): RunningCall[] {
  return [...background.flat(), ...calls.filter(isUnderWay)]
    .filter(({ stage }) => stage !== 'answered')
    .map((call) => {
      const { name, input } = call.block;
      return copyJson({ id: idOf(call), name, input, answer: call.answerSchema });
    });
}
