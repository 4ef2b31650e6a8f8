import type Anthropic from '@anthropic-ai/sdk';
import type { Awaitable } from '../core/async';
import type { ToolUse } from '../core/call';
import type { ToolContext } from '../core/context';
import type { AnyToolOptions } from '../declarations/records';
import type { ToolInput } from '../input/tool-input';

/** One tool, ready to be listed and called, whichever way it was declared. */
export interface ToolEntry {
  /** Its class and member, for messages. */
  where: string;
  definition: Anthropic.Tool;
  options: AnyToolOptions;
  input: ToolInput;
  /** Makes the instance that the input fills, for a class tool. */
  createTarget?: (context: unknown) => Awaitable<object>;
  invoke(input: unknown, ctx: ToolContext, block: ToolUse): unknown;
}
