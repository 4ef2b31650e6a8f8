import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { ClientOptions, ElicitResult, Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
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
import type { AuthInfo, Server } from '@modelcontextprotocol/server';
import { ROOT } from '../../support/processes';

export const CURRENT = '2026-07-28';
export const PREVIOUS = '2025-11-25';
export const YES: ElicitResult = { action: 'accept', content: { approve: true } };

const clients: Client[] = [];
const servers: (() => unknown)[] = [];

/** Stops every HTTP server made here, and leaves its clients open. */
export async function stopServers() {
  for (const stop of servers.splice(0)) await stop();
}

/** Closes every client and server made here. */
export async function closeAll() {
  for (const client of clients.splice(0)) await client.close();
  await stopServers();
}

/** Serves on loopback. With `sessions`, a client of the previous revision keeps one server. */
export async function serveHttp(factory: () => Server, { sessions = false } = {}) {
  const handler = createMcpHandler(factory);
  const transports = new Map<string | null, WebStandardStreamableHTTPServerTransport>();
  async function fetch(request: Request, options?: { authInfo?: AuthInfo }) {
    if (!sessions || !(await isLegacyRequest(request))) return handler.fetch(request, options);
    const id = request.headers.get('mcp-session-id');
    let transport = transports.get(id);
    if (!transport) {
      transport = new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (newId) => void transports.set(newId, transport!),
      });
      await factory().connect(transport);
    }
    return transport.handleRequest(request, options);
  }

  const handle = toNodeHandler({ fetch });
  const checks = [localhostHostValidation(), localhostOriginValidation()];
  const server = createServer((request, response) => {
    // A stand-in for OAuth middleware, which leaves what it has verified in `auth`.
    const clientId = request.headers['x-client'];
    if (clientId) Object.assign(request, { auth: { clientId, token: 'test', scopes: [] } });
    if (checks.every((passes) => passes(request, response))) void handle(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  servers.push(async () => {
    await Promise.all([handler, ...transports.values()].map((part) => part.close()));
    server.close().closeAllConnections();
  });
  return new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
}

/**
 * Serves the results that `answer` gives, as they are, which the official server would refuse to do.
 * With `session`, a request from any other session gets a 404.
 */
export async function serveJson(
  answer: (request: { method: string; params: any }) => object,
  session?: () => string,
) {
  const about = { capabilities: { tools: {} }, instructions: 'Search first.' };
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as any;
    const send = (status: number, body: object) =>
      void response
        .writeHead(status, {
          'content-type': 'application/json',
          ...(session && { 'mcp-session-id': session() }),
        })
        .end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
    if (id === undefined) return void response.writeHead(202).end();
    if (method === 'initialize') {
      const serverInfo = { name: 'odd', version: '1.0.0' };
      return send(200, { result: { ...about, serverInfo, protocolVersion: PREVIOUS } });
    }
    if (session && request.headers['mcp-session-id'] !== session())
      return send(404, { id: null, error: { code: -32001, message: 'Session not found' } });
    const result =
      method === 'server/discover'
        ? { ...about, supportedVersions: [CURRENT] }
        : answer({ method, params });
    send(200, { result: { resultType: 'complete', ttlMs: 0, cacheScope: 'private', ...result } });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  servers.push(() => server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
}

/** Starts a program in this folder. */
export function stdio(file: string) {
  return new StdioClientTransport({
    command: process.execPath,
    args: ['--require', 'tsx/cjs', path.join(__dirname, file)],
    cwd: ROOT,
    env: { TSX_TSCONFIG_PATH: path.join(ROOT, 'test/tsconfig.json') },
  });
}

export function http(url: URL, user = '', oauthClient = '') {
  const headers = { 'x-user': user, 'x-client': oauthClient };
  return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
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
  clients.push(client);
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
