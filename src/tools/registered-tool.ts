import type Anthropic from '@anthropic-ai/sdk';
import type { Awaitable, ToolContext, ToolUse } from '../core';
import type { AnyToolOptions } from '../metadata';
import type { ToolInput } from '../input';

/** What an MCP server says about how its tool behaves. */
export interface ToolAnnotations {
  readonly title?: string;
  readonly readOnlyHint?: boolean;
  readonly destructiveHint?: boolean;
  readonly idempotentHint?: boolean;
  readonly openWorldHint?: boolean;
}

/** One tool, ready to be listed and called, whichever way it was declared. */
export interface RegisteredTool {
  /** Its class and member, for messages. */
  where: string;
  definition: Anthropic.Tool;
  options: AnyToolOptions;
  input: ToolInput;
  /** The type of the `answer` option. */
  answer?: ToolInput;
  /** How its server lists it, for a tool from an MCP server. */
  mcp?: { name: string; annotations: ToolAnnotations | undefined };
  /** For a Nest route: its method and path, and the names of its guards, the global ones first. */
  route?: { signature: string; guards(): string[] };
  /** Its results are parsed from responses, so an object that looks like one of the SDK's blocks is data. */
  hasParsedResults?: boolean;
  /** The serialisation groups that are active for its results, beside the host's `resultGroups`. */
  resultGroups?: () => readonly string[];
  /** Makes what one call needs before its input is read. A class tool's input fills the result. */
  createTarget?: (ctx: ToolContext) => Awaitable<object>;
  invoke(input: unknown, ctx: ToolContext, block: ToolUse): unknown;
}
