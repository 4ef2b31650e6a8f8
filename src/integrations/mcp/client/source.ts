import type Anthropic from '@anthropic-ai/sdk';
import { ToolError } from '../../../index';
import type { ToolContext } from '../../../index';
import { isRecord, MAX_TIMER_MS, messageOf, quote } from '../../../core';
import type { JsonObject } from '../../../core';
import { customSource, parsedInput } from '../../../internal';
import type { RegisteredTool, ToolSource } from '../../../internal';
import { apiNames } from './names';
import { returnValueOf } from './result';
import { adaptSchema } from './schema';
import type { McpClient, McpProgress, McpResult, McpSdkClient, McpTool } from './types';

type AnyClient = McpClient | McpSdkClient;

const NOT_IN_NAME = /[^\w-]/gu;
const MAX_PAGES = 1000;
const INVALID_PARAMS = -32602;

/**
 * Lists an MCP server's tools once, and returns them as a source. The tools have no guards until
 * you add some with `configured`. Your app keeps the client, and closes it.
 *
 * @example
 * ```ts
 * await client.connect(transport);
 * const host = new ToolHost([configured(await mcpSource(client), { needsApproval: true })]);
 * ```
 */
export function mcpSource(client: McpClient): Promise<ToolSource>;
/** The same, for a client from the older package, `@modelcontextprotocol/sdk`. */
export function mcpSource(client: McpSdkClient): Promise<ToolSource>;
export async function mcpSource(client: AnyClient): Promise<ToolSource> {
  if (typeof client?.listTools !== 'function' || typeof client.callTool !== 'function') {
    throw new TypeError('mcpSource takes a connected MCP client, with listTools and callTool.');
  }
  const tools = await listAll(client).catch((cause: unknown) => {
    throw new Error(`The MCP server's tools could not be listed: ${messageOf(cause)}`, { cause });
  });
  const names = apiNames([...tools.keys()], NOT_IN_NAME);

  return customSource((sourceName, { problems }) => {
    if (tools.size === 0) {
      problems.warn(sourceName, 'the MCP server lists no tools', 'Connect the client first');
    }
    return [...tools.values()].flatMap((tool) => {
      const where = `The MCP tool ${quote(tool.name)}`;
      const name = names.get(tool.name)!;
      if (name !== tool.name) {
        problems.hint(
          where,
          `it is offered as ${name}`,
          'Use that name, or mcpName, in configured()',
        );
      }
      try {
        return [register(client, tool, name, where)];
      } catch (error) {
        const fix = 'Correct the schema on the server, or call the tool from a @Tool method';
        problems.warn(where, `it is left out, because ${messageOf(error)}`, fix);
        return [];
      }
    });
  });
}

/** Every page of the list, by name. Pages may overlap if the list changes while it is read. */
async function listAll(client: AnyClient): Promise<Map<string, McpTool>> {
  const tools = new Map<string, McpTool>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.listTools(cursor ? { cursor } : undefined);
    for (const tool of page.tools) tools.set(tool.name, tool);
    if (!page.nextCursor || page.nextCursor === cursor) return tools;
    cursor = page.nextCursor;
  }
  throw new Error(`the list did not end after ${MAX_PAGES} pages`);
}

function register(client: AnyClient, tool: McpTool, name: string, where: string): RegisteredTool {
  const { schema, toArguments, argumentsSchema } = adaptSchema(tool.inputSchema);
  const { annotations } = tool;
  return {
    where,
    definition: {
      name,
      description: tool.description ?? tool.title ?? annotations?.title,
      input_schema: schema as Anthropic.Tool.InputSchema,
    },
    // Annotations are the server's own claims, so they do not set `readOnly` or `idempotent`.
    options: {},
    mcp: { name: tool.name, annotations },
    hasParsedResults: true,
    // Mapped back while parsing, so that `needsApproval` sees exactly what the server would get.
    input: parsedInput(schema, (input) => toArguments(input as JsonObject), argumentsSchema),
    invoke: async (input, ctx) =>
      returnValueOf(await call(client, tool.name, input as JsonObject, ctx)),
  };
}

async function call(
  client: AnyClient,
  name: string,
  input: JsonObject,
  ctx: ToolContext,
): Promise<McpResult> {
  const onprogress = ({ message, progress, total }: McpProgress): void =>
    ctx.progress(message ?? (total === undefined ? `${progress}` : `${progress} of ${total}`));
  try {
    // The host's timeout aborts the call, so the client's own (60 seconds by default) must not fire first.
    const options = { signal: ctx.signal, timeout: MAX_TIMER_MS, onprogress };
    const params = { name, arguments: input };
    if (!isSdkClient(client)) return await client.callTool(params, options);
    return await client.callTool(params, undefined, options);
  } catch (cause) {
    // Older servers report invalid input this way, and Claude needs the reason to correct it.
    if (isRecord(cause) && cause.code === INVALID_PARAMS) throw new ToolError(messageOf(cause));
    const message = `The call to the MCP server failed, and may have taken effect: ${messageOf(cause)}`;
    throw new Error(message, { cause });
  }
}

// In `@modelcontextprotocol/sdk` it is `callTool(params, resultSchema = …, options)`, of length 1.
function isSdkClient(client: AnyClient): client is McpSdkClient {
  const { length } = client.callTool;
  return length === 3 || (length === 1 && 'getServerCapabilities' in client);
}
