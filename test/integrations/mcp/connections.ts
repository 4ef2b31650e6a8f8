import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { ClientOptions, ElicitResult, Transport } from '@modelcontextprotocol/client';
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { Server } from '@modelcontextprotocol/server';

export const CURRENT = '2026-07-28';
export const PREVIOUS = '2025-11-25';
export const YES: ElicitResult = { action: 'accept', content: { approve: true } };

const open: (() => unknown)[] = [];

/** Closes every client and server made here, the newest first. */
export async function closeAll() {
  for (const close of open.splice(0).reverse()) await close();
}

/** Serves on loopback. With `sessions`, a client of the previous revision keeps one server. */
export async function serveHttp(factory: () => Server, { sessions = false } = {}) {
  const handler = createMcpHandler(factory);
  const transports = new Map<string | null, WebStandardStreamableHTTPServerTransport>();
  async function fetch(request: Request) {
    if (!sessions || !(await isLegacyRequest(request))) return handler.fetch(request);
    const id = request.headers.get('mcp-session-id');
    let transport = transports.get(id);
    if (!transport) {
      transport = new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (newId) => void transports.set(newId, transport!),
      });
      await factory().connect(transport);
    }
    return transport.handleRequest(request);
  }

  const handle = toNodeHandler({ fetch });
  const checks = [localhostHostValidation(), localhostOriginValidation()];
  const server = createServer((request, response) => {
    if (checks.every((passes) => passes(request, response))) void handle(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  open.push(async () => {
    await Promise.all([handler, ...transports.values()].map((part) => part.close()));
    server.close().closeAllConnections();
  });
  return new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
}

export function http(url: URL, user = '') {
  return new StreamableHTTPClientTransport(url, { requestInit: { headers: { 'x-user': user } } });
}

interface Options extends ClientOptions {
  revision?: string;
  /** The user, who is shown a message. Without one, the client has no elicitation. */
  ask?: (message: string) => ElicitResult;
}

/** The official client, on the given revision of the protocol. */
export async function connect(
  transport: Transport,
  { revision = CURRENT, ask, ...rest }: Options = {},
) {
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    {
      capabilities: ask ? { elicitation: {} } : {},
      versionNegotiation: { mode: revision === CURRENT ? { pin: CURRENT } : 'legacy' },
      ...rest,
    },
  );
  if (ask) client.setRequestHandler('elicitation/create', ({ params }) => ask(params.message));
  open.push(() => client.close());
  await client.connect(transport);
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  return client;
}

/** Calls a tool whose result is one text block, and gives the text. */
export async function textOf(client: Client, name: string, input?: Record<string, unknown>) {
  const { content } = await client.callTool({ name, arguments: input });
  expect(content).toEqual([{ type: 'text', text: expect.any(String) }]);
  return (content[0] as { text: string }).text;
}
