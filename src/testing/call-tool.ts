import type { NotInferred, ToolResult } from '../core';
import { copyJson } from '../core';
import type { CallOptions, ToolHost } from '../index';
import type { OptionalUnlessContext } from '../internal';
import { toolUse } from './fake/reply';

/**
 * Calls one tool as Claude would, and returns its `tool_result`. The input goes through JSON.
 *
 * @example
 * ```ts
 * const result = await callTool(host, 'add', { a: 1, b: 2 });
 * expect(result).toMatchObject({ content: '3', is_error: false });
 * ```
 */
export async function callTool<C>(
  host: ToolHost<C>,
  name: string,
  input: unknown = {},
  ...options: OptionalUnlessContext<C, CallOptions<NotInferred<C>>>
): Promise<ToolResult> {
  // Without a caller, a tool that only code may call can be tested too.
  const { caller: _, ...block } = toolUse(name, copyJson(input));
  return host.dispatch(block, ...options);
}
