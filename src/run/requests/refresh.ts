import { blocksOf, isRecord, isThinking, wellFormedCopy, withoutUndefined } from '../../core';
import type { Block, JsonObject, LoopState } from '../../core';
import { allCalls, toolsOf, WAIT_TOOL } from '../background/open-calls';
import { withoutThinking } from '../history/sent/omissions';
import { callsIn } from '../history/replies';
import type { Setup } from '../ports';
import { toolsBeside } from '../state/start';
import { withoutCacheMarks } from './cache-marks';
import { declaring, withoutQueryTool } from './query-tool';

/** The state with today's system prompt and tools. If they differ, earlier thinking is no longer sent. */
export function withSetup(state: LoopState, setup: Setup): LoopState {
  // The API is in the middle of a turn while a server call is open.
  if (state.serverCalls) return state;
  if (state.queryTool === undefined) return withAppSetup(state, setup);
  // The query tool is not part of the app's setup, and outlasts every change to that.
  const bare = withoutQueryTool(state);
  const next = withAppSetup(bare, setup);
  if (next === bare) return state;
  const isIt = ({ name }: JsonObject): boolean => name === state.queryTool;
  const tool = toolsOf(state).find(isIt);
  // If a new tool of the app's has taken its name, the next request adds it under another.
  return !tool || toolsOf(next).some(isIt) ? withoutThinking(next) : declaring(next, tool);
}

function withAppSetup(state: LoopState, setup: Setup): LoopState {
  const stored = { system: state.params.system, tools: toolsOf(state) };
  const system = 'system' in setup ? setup.system : stored.system;
  const extras = (setup.extraTools ?? []) as JsonObject[];
  const offered = [...toolsBeside(setup.tools, extras), ...extras];
  const chosen = withPossibleChoice(state, offered);
  if (isDeepEqual(stored, { system, tools: offered }) && !areAllDeferred(offered)) return chosen;

  const needed = namesInUse(state);
  if (!setup.dropsUnusedWait) needed.add(WAIT_TOOL.name);
  const declared = [...offered, ...stillNeeded(state, offered, needed)];
  // The API wants one tool that is not deferred, and without a search none would ever be loaded.
  const tools = areAllDeferred(declared)
    ? declared.map(({ defer_loading: _, ...tool }) => tool)
    : declared;
  const today = wellFormedCopy({ system, tools });
  if (isDeepEqual(withoutUndefined(stored), today)) return chosen;
  const params = withoutUndefined({ ...chosen.params, system: today.system, tools: today.tools });
  if (tools.length === 0) delete (params as JsonObject).tools;
  const hostTools = declared
    .filter((tool) => !extras.includes(tool))
    .map(({ name }) => name as string);
  const next = { ...state, params, hostTools };
  // A thinking signature binds neither cache marks nor a new deferred tool that nothing refers to.
  const known = new Set([...needed, ...stored.tools.map(({ name }) => name)]);
  const bound = today.tools.filter((tool) => !tool.defer_loading || known.has(tool.name));
  const [before, after] = [stored, { ...today, tools: bound }].map((one) =>
    wellFormedCopy(withoutCacheMarks(one)),
  );
  if (isDeepEqual(before, after)) return next;
  const hasThinking = state.messages.some((message) => blocksOf(message).some(isThinking));
  return { ...next, thinkingFrom: hasThinking ? state.messages.length : state.thinkingFrom };
}

/** A state's `system`, and those of its `tools` that are the app's own. `hostNames` are today's. */
export function appParamsOf(state: LoopState, hostNames: readonly string[]): JsonObject {
  const names = new Set<unknown>([...(state.hostTools ?? []), ...hostNames]);
  if (state.queryTool !== undefined) names.add(state.queryTool);
  const tools = toolsOf(state).filter(({ name }) => !names.has(name));
  return { system: state.params.system, tools };
}

function areAllDeferred(tools: readonly JsonObject[]): boolean {
  return tools.length > 0 && tools.every((tool) => tool.defer_loading);
}

/** The state without a forced `tool_choice` whose tool has gone. */
function withPossibleChoice(state: LoopState, offered: readonly JsonObject[]): LoopState {
  const { tool_choice: choice, ...params } = state.params;
  if (!isRecord(choice) || (choice.type !== 'tool' && choice.type !== 'any')) return state;
  const { name, ...rest } = choice;
  const fits = (tool: JsonObject): boolean => choice.type === 'any' || tool.name === name;
  // A new conversation that never had the tool has a mistake in its params, which the API names.
  const hasGone = !offered.some(fits) && (state.lastReply || toolsOf(state).some(fits));
  if (!hasGone) return state;
  return {
    ...state,
    params: offered.length > 0 ? { ...params, tool_choice: { ...rest, type: 'auto' } } : params,
  };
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
function stillNeeded(
  state: LoopState,
  offered: readonly JsonObject[],
  needed: Set<unknown>,
): JsonObject[] {
  const offeredNames = new Set(offered.map(({ name }) => name));
  return toolsOf(state).filter(({ name }) => !offeredNames.has(name) && needed.has(name));
}

/** The tools without whose definition the API would refuse the history. A call of one is still refused. */
function namesInUse(state: LoopState): Set<unknown> {
  const names = new Set<unknown>(allCalls(state).map(({ block }) => block.name));
  // An open call may yet get a running result.
  if (names.size > 0) names.add(WAIT_TOOL.name);
  const nameById = new Map<unknown, string>();
  for (const blocks of state.messages.map(blocksOf)) {
    for (const { id, name } of callsIn(blocks)) nameById.set(id, name);
    for (const block of blocks) {
      const { type, status, content, tool_use_id: id } = block as Block & JsonObject;
      if (type === 'tool_result' && status === 'running')
        names.add(nameById.get(id)).add(WAIT_TOOL.name);
      const found = (content as JsonObject | undefined)?.tool_references ?? content;
      if (Array.isArray(found)) for (const one of found as JsonObject[]) names.add(one.tool_name);
    }
  }
  names.delete(undefined);
  return names;
}
