import type { JsonObject, LoopState } from '../../core';
import { toolsOf } from '../background/open-calls';
import { keptIdsIn } from '../history/kept';
import { withoutThinking } from '../history/sent/omissions';
import type { Ports } from '../ports';

/**
 * The state with the query tool declared, once there is a kept result or a summary. The history alone
 * says so, so it does not matter which process kept the result, or whether a ledger replayed it.
 */
export function withQueryTool(state: LoopState, ports: Ports): LoopState {
  // The API is in the middle of a turn while a server call is open.
  if (!ports.queryTool || state.queryTool !== undefined || state.serverCalls) return state;
  if (!state.summarised && !state.messages.some((one) => keptIdsIn(one).length > 0)) return state;
  // A thinking signature binds the tools.
  return withoutThinking(declaring(state, ports.queryTool(state)));
}

/** The state with this query tool after all its other tools. */
export function declaring(state: LoopState, tool: JsonObject): LoopState {
  const params = { ...state.params, tools: [...toolsOf(state), tool] };
  return { ...state, params, queryTool: tool.name as string };
}

/** The state with only the tools that the app gave it. */
export function withoutQueryTool({ queryTool, ...state }: LoopState): LoopState {
  if (queryTool === undefined) return state;
  const { tools: _, ...params } = state.params;
  const tools = toolsOf(state).filter(({ name }) => name !== queryTool);
  return { ...state, params: tools.length > 0 ? { ...params, tools } : params };
}
