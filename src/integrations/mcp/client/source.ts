import type Anthropic from '@anthropic-ai/sdk';
import { describeProblem, isRecord, messageOf, quote } from '../../../core';
import type { Awaitable, JsonObject } from '../../../core';
import { customSource, parsedInput } from '../../../internal';
import type { BuildContext, RegisteredTool } from '../../../internal';
import { Connection } from './connection';
import { listAll } from './list';
import { apiNames } from './names';
import { returnValueOf } from './result';
import { adaptSchema } from './schema';
import type { AnyClient, McpClient, McpSdkClient, McpTool } from './types';

const NOT_IN_NAME = /[^\w-]/gu;

/** An MCP server's tools, as a source for a host. */
export interface McpSource {
  /** What the server says about using its tools. Put it in the system prompt if you trust the server. */
  readonly instructions: string | undefined;
  /** Closes the current client, and connects no more. */
  close(): Promise<void>;
}

/**
 * Lists an MCP server's tools once, and returns them as a source. The tools have no guards until
 * you add some with `configured`. Given a function that connects a new client, it calls that again
 * whenever the session has ended.
 *
 * @example
 * ```ts
 * await client.connect(transport);
 * const host = new ToolHost([configured(await mcpSource(client), { needsApproval: true })]);
 * ```
 */
export function mcpSource(client: McpClient | (() => Awaitable<McpClient>)): Promise<McpSource>;
/** The same, for a client from the older package, `@modelcontextprotocol/sdk`. */
export function mcpSource(
  client: McpSdkClient | (() => Awaitable<McpSdkClient>),
): Promise<McpSource>;
export async function mcpSource(
  given: AnyClient | (() => Awaitable<AnyClient>),
): Promise<McpSource> {
  const connect = typeof given === 'function' ? async () => checked(await given()) : undefined;
  const client = connect ? await connect() : checked(given as AnyClient);
  const connection = new Connection(client, connect);
  const tools = await listAll(client).catch(async (cause: unknown) => {
    // The app never gets a source through which to close it.
    if (connect) await connection.close().catch(() => undefined);
    throw new Error(`The MCP server's tools could not be listed: ${messageOf(cause)}`, { cause });
  });
  const names = apiNames([...tools.keys()], NOT_IN_NAME);

  const source = customSource((sourceName, build) => {
    if (tools.size === 0) {
      build.problems.warn(sourceName, 'the MCP server lists no tools', 'Connect the client first');
    }
    return [...tools.values()].flatMap(
      (tool) => offer(connection, tool, names.get(tool.name)!, build) ?? [],
    );
  });
  return { ...source, instructions: client.getInstructions?.(), close: () => connection.close() };
}

function checked(client: AnyClient): AnyClient {
  if (typeof client?.listTools === 'function' && typeof client.callTool === 'function')
    return client;
  throw new TypeError(
    'mcpSource takes a connected MCP client, with listTools and callTool, or a function that returns one.',
  );
}

/** A server's tool as a host's, or undefined if it is left out. */
function offer(
  connection: Connection,
  tool: McpTool,
  name: string,
  { problems }: BuildContext,
): RegisteredTool | undefined {
  const where = `The MCP tool ${quote(tool.name)}`;
  const reason = whyNotForClaude(tool);
  if (reason) {
    problems.note('skipped', where, describeProblem(where, reason));
    return undefined;
  }
  if (name !== tool.name) {
    problems.hint(where, `it is offered as ${name}`, 'Use that name, or mcpName, in configured()');
  }
  try {
    return register(connection, tool, name, where);
  } catch (error) {
    const fix = 'Correct the schema on the server, or call the tool from a @Tool method';
    problems.warn(where, `it is left out, because ${messageOf(error)}`, fix);
    return undefined;
  }
}

function whyNotForClaude({ execution, _meta }: McpTool): string | undefined {
  if (execution?.taskSupport === 'required') return 'it can be called only as a task';
  const visibility = isRecord(_meta?.ui) && _meta.ui.visibility;
  if (Array.isArray(visibility) && !visibility.includes('model'))
    return "it is for the server's own app, and not for a model";
  return undefined;
}

function register(
  connection: Connection,
  tool: McpTool,
  name: string,
  where: string,
): RegisteredTool {
  const { schema, toArguments, argumentsSchema } = adaptSchema(tool.inputSchema);
  const annotations = isRecord(tool.annotations) ? tool.annotations : undefined;
  const texts = [tool.description, tool.title, annotations?.title];
  return {
    where,
    definition: {
      name,
      description: texts.find((text) => typeof text === 'string'),
      input_schema: schema as Anthropic.Tool.InputSchema,
    },
    // Annotations are the server's own claims, so they do not set `readOnly` or `idempotent`.
    options: {},
    mcp: { name: tool.name, annotations },
    hasParsedResults: true,
    // Mapped back while parsing, so that `needsApproval` sees exactly what the server would get.
    input: parsedInput(schema, (input) => toArguments(input as JsonObject), argumentsSchema),
    invoke: async (input, ctx) =>
      returnValueOf(await connection.call(tool, input as JsonObject, ctx)),
  };
}
