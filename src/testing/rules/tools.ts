import { isRecord } from '../../core';
import { continuesThread, isCustomTool, ofType, partsOf, quote } from '../request-parts';
import type { Part, RequestParts } from '../request-parts';
import { checkInputSchema } from './schemas/input-schema';

const TOOL_NAME = /^[a-zA-Z0-9_-]{1,128}$/;
const MAX_DEFERRED = 10_000;

/** The tool list, each tool in it, and `tool_choice`. */
export function* checkTools({ body, tools }: RequestParts): Iterable<string> {
  const names = new Set<unknown>();
  for (const tool of tools) {
    yield* checkTool(tool);
    const { name } = tool.value;
    if (names.has(name)) yield `${tool.path}.name: ${quote(name)} is the name of an earlier tool`;
    if (name !== undefined) names.add(name);
  }
  const deferred = tools.filter(({ value }) => value.defer_loading === true).length;
  if (deferred > MAX_DEFERRED)
    yield `tools: at most ${MAX_DEFERRED} can be deferred, not ${deferred}`;
  if (deferred > 0 && deferred === tools.length) {
    yield 'tools: every tool is deferred, and at least one must not be';
  }
  const choice = body.tool_choice;
  if (isRecord(choice) && choice.type === 'tool' && !names.has(choice.name)) {
    yield `tool_choice.name: ${quote(choice.name)} is not among the tools`;
  }
}

/** Each tool that a search found, ours or the server's, is still declared. */
export function* checkReferences({ body, tools, blocks }: RequestParts): Iterable<string> {
  // The request does not show a thread's tools, nor those of an MCP server.
  if (continuesThread(body) || tools.some(({ value }) => value.type === 'mcp_toolset')) return;
  const names = new Set(tools.map(({ value }) => value.name));
  const found = ofType('tool_search_tool_result', blocks).flatMap(({ path, value: { content } }) =>
    isRecord(content) ? partsOf(content.tool_references, `${path}.content.tool_references`) : [],
  );
  for (const { path, value } of [...ofType('tool_reference', blocks), ...found]) {
    if (!names.has(value.tool_name))
      yield `${path}.tool_name: ${quote(value.tool_name)} is not among the tools`;
  }
}

function* checkTool({ path, value: tool }: Part): Iterable<string> {
  const isCustom = isCustomTool(tool);
  // Anthropic's toolsets have no name.
  const needsName = isCustom || tool.name !== undefined;
  if (needsName && !(typeof tool.name === 'string' && TOOL_NAME.test(tool.name))) {
    yield `${path}.name: ${quote(tool.name)} must match ${TOOL_NAME.source}`;
  }
  if (tool.defer_loading === true && isRecord(tool.cache_control)) {
    yield `${path}.cache_control: a deferred tool cannot be a cache breakpoint`;
  }
  if (isCustom) yield* checkInputSchema(tool).map((problem) => `${path}.${problem}`);
}
