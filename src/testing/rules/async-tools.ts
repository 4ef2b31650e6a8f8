import type { JsonObject } from '../../core';
import { isCustomTool, isProgrammaticCall, isWaitTool, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { modelIsAtLeast } from './model';
import { isEmptyResult } from './results';

const WAIT_TOOL = 'wait_20261101';

/** Results that keep their call open with `status: 'running'`, and what the request then needs. */
export function* checkAsyncTools({ body, tools, turns }: RequestParts): Iterable<string> {
  const customNames = new Set(
    tools.filter(({ value }) => isCustomTool(value)).map(({ value }) => value.name),
  );
  const calls = new Map<unknown, JsonObject>();
  const running = new Set<unknown>();
  let firstRunning: Part | undefined;

  for (const block of turns.flatMap(({ blocks }) => blocks)) {
    const { type, tool_use_id: id, status } = block.value;
    if (type === 'tool_use') calls.set(block.value.id, block.value);
    if (type !== 'tool_result') continue;
    if (status !== 'running') {
      if (running.delete(id) && isEmptyResult(block)) {
        yield `${block.path}.content: the final result of a running call must not be empty`;
      }
    } else if (!running.has(id)) {
      running.add(id);
      firstRunning ??= block;
      yield* checkMayRun(block, calls.get(id), customNames);
    }
  }

  const wait = tools.find(({ value }) => isWaitTool(value));
  if (wait && wait.value.name !== 'wait') yield `${wait.path}.name: must be "wait"`;
  if (firstRunning && !wait) {
    yield `tools: must hold { type: "${WAIT_TOOL}", name: "wait" }, because ${firstRunning.path} is a running result`;
  }
  if (firstRunning && body.compaction != null) {
    yield `compaction: cannot be used, because ${firstRunning.path} is a running result`;
  }
  if ((firstRunning ?? wait) && modelIsAtLeast(body, 4, 8) === false) {
    yield `model: ${quote(body.model)} has no async tools; they need Opus 4.8 or a later model`;
  }
}

function* checkMayRun(
  { path }: Part,
  call: JsonObject | undefined,
  customNames: Set<unknown>,
): Iterable<string> {
  // The pairing rules report a result that has no call.
  if (!call) return;
  if (isProgrammaticCall(call)) {
    yield `${path}.status: a call from code cannot be left running`;
  } else if (call.toolset_name != null || !customNames.has(call.name)) {
    yield `${path}.status: ${quote(call.name)} cannot be left running, because it is not a custom tool that this request defines`;
  }
}
