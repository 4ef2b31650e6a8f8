import { isUint8Array } from 'node:util/types';
import { Server } from '@modelcontextprotocol/server';
import type { ServerContext } from '@modelcontextprotocol/server';
import { checkOptions, EXPECT, Problems } from '../../core';
import type { Expectation, NotInferred } from '../../core';
import type { ToolHost } from '../../index';
import type { OptionalUnlessContext } from '../../internal';
import { runtimeOf } from '../../internal';
import { ApprovalTickets } from './approval-tickets';
import { callTool } from './call-tool';
import { canAsk } from './elicitation';
import { listTools } from './list-tools';
import type { McpOptions } from './options';
import { identifyCaller } from './identify-caller';

const MIN_SECRET_BYTES = 32;
const OPTIONS = {
  name: EXPECT.anything,
  version: EXPECT.anything,
  instructions: EXPECT.anything,
  context: { ...EXPECT.callback, as: 'a function. Write context: (request) => value' },
  approvalSecret: {
    holds: (value) =>
      (typeof value === 'string' || isUint8Array(value)) &&
      Buffer.byteLength(value) >= MIN_SECRET_BYTES,
    as: `a string or a Uint8Array of at least ${MIN_SECRET_BYTES} bytes. Make one with: openssl rand -base64 ${MIN_SECRET_BYTES}`,
  },
} satisfies Record<keyof McpOptions, Expectation>;

/**
 * Creates an MCP server with a host's tools. Call it in the factory of `serveStdio` or
 * `createMcpHandler`.
 *
 * @example
 * ```ts
 * serveStdio(() => createMcpServer(host, { name: 'orders', version: '1.0.0' }));
 * ```
 */
export function createMcpServer<C>(
  host: ToolHost<C>,
  ...[given]: OptionalUnlessContext<C, McpOptions<NotInferred<C>>>
): Server {
  const runtime = runtimeOf(host);
  const options: McpOptions = given ?? {};
  checkServerOptions(options, runtime.options.ledger !== undefined);
  const { name = 'toolhost', version = '0.0.0', instructions, approvalSecret } = options;
  const tickets = new ApprovalTickets(runtime, approvalSecret);
  const contextOf = (request: ServerContext): Promise<unknown> =>
    identifyCaller(runtime.options, 'context', () => options.context?.(request));

  // McpServer would not do: its tool list is fixed, and it validates input before it is repaired.
  const server = new Server({ name, version }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler('tools/list', async (_, request) => ({
    tools: listTools(runtime, await contextOf(request)),
  }));
  server.setRequestHandler('tools/call', async ({ params }, request) =>
    callTool(runtime, tickets, {
      name: params.name,
      input: params.arguments ?? {},
      context: await contextOf(request),
      canAsk: canAsk(server, request),
      request,
    }),
  );
  return server;
}

function checkServerOptions(options: McpOptions, hasLedger: boolean): void {
  const where = 'createMcpServer';
  const problems = new Problems();
  checkOptions(options, OPTIONS, where, problems);
  if (options.approvalSecret !== undefined && !hasLedger) {
    problems.add(
      where,
      'with approvalSecret and no ledger, each process could run the same approved call',
      'Give the host ledger: postgresLedger(pool)',
    );
  }
  problems.throwIfAny();
}
