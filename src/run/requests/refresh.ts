import { blocksOf, canonicalJson, isThinking, wellFormedCopy, withoutUndefined } from '../../core';
import type { JsonObject, LoopState } from '../../core';
import { allCalls, toolsOf, WAIT_TOOL } from '../background/open-calls';
import { callsIn } from '../history/replies';
import type { Setup } from '../ports';
import { toolsBeside } from '../state/start';
import { withoutMarks } from './cache-marks';

/** The state with today's system prompt and tools. If they differ, earlier thinking is no longer sent. */
export function withSetup(state: LoopState, setup: Setup): LoopState {
  // The API is in the middle of a turn while a server call is open.
  if (state.serverCalls) return state;
  const stored = { system: state.params.system, tools: toolsOf(state) };
  const system = 'system' in setup ? setup.system : stored.system;
  const today = wellFormedCopy({ system, tools: todaysTools(state, setup) });
  if (JSON.stringify(today) === JSON.stringify(stored)) return state;
  if (canonicalJson(today) === canonicalJson(stored)) return state;

  const tools = today.tools.length > 0 ? today.tools : undefined;
  const params = withoutUndefined({ ...state.params, system: today.system, tools });
  if (signed(today) === signed(stored)) return { ...state, params };
  const hasThinking = state.messages.some((message) => blocksOf(message).some(isThinking));
  return { ...state, params, thinkingFrom: hasThinking ? state.messages.length : undefined };
}

/** What a thinking signature binds of a setup. */
function signed({ system, tools }: Setup): string {
  return canonicalJson(wellFormedCopy([withoutMarks(system), withoutMarks(tools)]));
}

function todaysTools(state: LoopState, { tools, extraTools, names = [] }: Setup): JsonObject[] {
  const stored = toolsOf(state);
  const isHosts = (tool: JsonObject): boolean =>
    'input_schema' in tool ||
    names.includes(tool.name as string) ||
    (!('max_wait_seconds' in tool) &&
      (tools as JsonObject[]).some(({ name }) => name === tool.name));
  const extras = extraTools ?? stored.filter((tool) => !isHosts(tool));
  const today = [...toolsBeside(tools, extras), ...(extras as JsonObject[])];
  const gone = stored.filter((tool) => !today.some(({ name }) => name === tool.name));
  if (gone.length === 0) return today;
  const needed = namesInUse(state);
  return [
    ...today,
    ...gone.filter(({ name, type }) => needed.has(name) || type === WAIT_TOOL.type),
  ];
}

/** The tools without whose definition the API would refuse the history. A call of one is still refused. */
function namesInUse(state: LoopState): Set<unknown> {
  const names = new Set<unknown>(allCalls(state).map(({ block }) => block.name));
  const nameById = new Map<unknown, string>();
  for (const blocks of state.messages.map(blocksOf)) {
    for (const { id, name } of callsIn(blocks)) nameById.set(id, name);
    for (const {
      type,
      status,
      content,
      tool_use_id: id,
    } of blocks as readonly object[] as JsonObject[]) {
      if (type === 'tool_result' && status === 'running') names.add(nameById.get(id));
      const found = (content as JsonObject | undefined)?.tool_references ?? content;
      if (Array.isArray(found)) for (const one of found as JsonObject[]) names.add(one.tool_name);
    }
  }
  names.delete(undefined);
  return names;
}
