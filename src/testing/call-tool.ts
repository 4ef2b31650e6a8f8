import type { ToolResult } from '../core';
import { copyJson } from '../core';
import type { CallOptions, OptionalUnlessContext, ToolHost } from '../internal';
import { toolUse } from './fake/reply';

/** Calls one tool as Claude would, with the input as JSON, and gives its `tool_result`. */
export async function callTool<C>(
  host: ToolHost<C>,
  name: string,
  input: unknown = {},
  ...options: OptionalUnlessContext<C, CallOptions<NoInfer<C>>>
): Promise<ToolResult> {
  return host.dispatch(toolUse(name, copyJson(input)), ...options);
}
