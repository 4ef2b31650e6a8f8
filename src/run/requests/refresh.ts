import { blocksOf, isRecord, isThinking, wellFormedCopy, withoutUndefined } from '../../core';
import type { Block, JsonObject, LoopState } from '../../core';
import { allCalls, toolsOf, WAIT_TOOL } from '../background/open-calls';
import { callsIn } from '../history/replies';
import type { Setup } from '../ports';
import { toolsBeside } from '../state/start';
import { withoutCacheMarks } from './cache-marks';

/** The state with today's system prompt and tools. If they differ, earlier thinking is no longer sent. */
export function withSetup(state: LoopState, setup: Setup): LoopState {
  // The API is in the middle of a turn while a server call is open.
  if (state.serverCalls) return state;
  const stored = { system: state.params.system, tools: toolsOf(state) };
  const system = 'system' in setup ? setup.system : stored.system;
  const extras = (setup.extraTools ?? []) as JsonObject[];
  const offered = [...toolsBeside(setup.tools, extras), ...extras];
  if (isDeepEqual(stored, { system, tools: offered })) return state;

  const tools = [...offered, ...stillNeeded(state, offered)];
  const today = wellFormedCopy({ system, tools });
  if (isDeepEqual(withoutUndefined(stored), today)) return state;
  const params = withoutUndefined({ ...state.params, system: today.system, tools: today.tools });
  if (tools.length === 0) delete (params as JsonObject).tools;
  const hostTools = tools
    .filter((tool) => !extras.includes(tool))
    .map(({ name }) => name as string);
  const next = { ...state, params, hostTools };
  // A thinking signature does not bind cache marks.
  const [before, after] = [stored, today].map((one) => wellFormedCopy(withoutCacheMarks(one)));
  if (isDeepEqual(before, after)) return next;
  const hasThinking = state.messages.some((message) => blocksOf(message).some(isThinking));
  return { ...next, thinkingFrom: hasThinking ? state.messages.length : undefined };
}

/** A state's `system`, and those of its `tools` that are the app's own. `hostNames` are today's. */
export function appParamsOf(state: LoopState, hostNames: readonly string[]): JsonObject {
  const names = new Set<unknown>([...(state.hostTools ?? []), ...hostNames]);
  const tools = toolsOf(state).filter(({ name }) => !names.has(name));
  return { system: state.params.system, tools };
}

// It runs before each request, so it writes no text and stops at a shared object. Key order is ignored.
function isDeepEqual(stored: unknown, today: unknown): boolean {
  if (stored === today) return true;
  if (Array.isArray(stored) && Array.isArray(today)) {
    return stored.length === today.length && stored.every((one, at) => isDeepEqual(one, today[at]));
  }
  if (!isRecord(stored) || !isRecord(today)) return false;
  const keys = Object.keys(stored);
  if (keys.length !== Object.keys(today).length) return false;
  return keys.every((key) => isDeepEqual(stored[key], today[key]));
}

/** The stored tools that are no longer offered, but must stay declared. */
function stillNeeded(state: LoopState, offered: readonly JsonObject[]): JsonObject[] {
  const offeredNames = new Set(offered.map(({ name }) => name));
  const needed = namesInUse(state);
  return toolsOf(state).filter(
    ({ name, type }) => !offeredNames.has(name) && (needed.has(name) || type === WAIT_TOOL.type),
  );
}

/** The tools without whose definition the API would refuse the history. A call of one is still refused. */
function namesInUse(state: LoopState): Set<unknown> {
  const names = new Set<unknown>(allCalls(state).map(({ block }) => block.name));
  const nameById = new Map<unknown, string>();
  for (const blocks of state.messages.map(blocksOf)) {
    for (const { id, name } of callsIn(blocks)) nameById.set(id, name);
    for (const block of blocks) {
      const { type, status, content, tool_use_id: id } = block as Block & JsonObject;
      if (type === 'tool_result' && status === 'running') names.add(nameById.get(id));
      const found = (content as JsonObject | undefined)?.tool_references ?? content;
      if (Array.isArray(found)) for (const one of found as JsonObject[]) names.add(one.tool_name);
    }
  }
  names.delete(undefined);
  return names;
}
