import type { IncomingMessage, OutgoingHttpHeaders, Server, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Conversations } from '../..';
import type { NotInferred } from '../../core';
import type { OptionalUnlessContext } from '../../internal';
import { chatServer } from './chat-handler';
import type { ChatHandlerOptions } from './chat-handler';

/** Fastify's reply, which wraps Node's response. */
interface Reply {
  raw: ServerResponse;
  getHeaders(): object;
  hijack(): unknown;
}

/** A request of Node, Express or Fastify. `body` is what a parser has read. */
type ServerRequest = (IncomingMessage | { raw: IncomingMessage }) & {
  body?: unknown;
  originalUrl?: string;
};

/**
 * `chatHandler` for Express, Fastify, a Nest controller on either, or Node's own server. Its `context`
 * gets the server's own request, with whatever a guard has put on it.
 *
 * @example
 * ```ts
 * app.use('/api/chat', nodeChatHandler(chat, { context: (request: SignedIn) => request.user }));
 * ```
 */
export function nodeChatHandler<C, R extends object = IncomingMessage>(
  chat: Conversations<C>,
  ...[options]: OptionalUnlessContext<C, ChatHandlerOptions<NotInferred<C>, R>>
): (request: R, response: ServerResponse | Reply) => Promise<void> {
  const serve = chatServer(chat as Conversations, options as ChatHandlerOptions<unknown, R>);
  return async (request, reply) => {
    const out = 'raw' in reply ? reply.raw : reply;
    const gone = new AbortController();
    out.once('close', () => gone.abort());
    const response = await serve(toRequest(request as ServerRequest, gone.signal), request);

    const headers: OutgoingHttpHeaders = { ...reply.getHeaders() };
    for (const [name, value] of response.headers) headers[name] = value;
    const cookies = [(reply.getHeaders() as OutgoingHttpHeaders)['set-cookie'] ?? []].flat();
    headers['set-cookie'] = [...cookies, ...response.headers.getSetCookie()];
    if ('raw' in reply) reply.hijack();
    // An open page asks again and again, so a closing server would never find its connection idle.
    if (isClosing(out)) out.shouldKeepAlive = false;
    out.writeHead(response.status, headers);
    // It fails only if the browser has gone, which cancels the body.
    await pipeline(response.body ? Readable.fromWeb(response.body) : [], out).catch(
      () => undefined,
    );
  };
}

function isClosing({ socket }: ServerResponse): boolean {
  return (socket as { server?: Server } | null)?.server?.listening === false;
}

function toRequest(request: ServerRequest, signal: AbortSignal): Request {
  const raw = 'raw' in request ? request.raw : request;
  const headers = new Headers();
  for (const name of ['content-type', 'content-length']) {
    const value = raw.headers[name];
    if (typeof value === 'string') headers.set(name, value);
  }
  // Express takes its mount path off `url`. The host is not used.
  const path = (request.originalUrl ?? raw.url ?? '').replace(/^\/*/, '/');
  const url = `http://localhost${path}`;
  // `Request` refuses some methods, such as TRACE. Any other than these two gets a 405.
  const method = raw.method === 'GET' || raw.method === 'POST' ? raw.method : 'PUT';
  const body = method === 'POST' ? bodyOf(raw, request.body) : undefined;
  return new Request(url, { method, headers, body, signal, duplex: 'half' });
}

function bodyOf(raw: IncomingMessage, parsed: unknown): RequestInit['body'] {
  if (raw.readableEnded)
    return typeof parsed === 'string' || Buffer.isBuffer(parsed) ? parsed : JSON.stringify(parsed);
  return (async function* () {
    // What is past the limit is dropped, but the socket stays open, so that the browser gets the 413.
    try {
      yield* raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Uint8Array>;
    } finally {
      raw.resume();
    }
  })();
}
