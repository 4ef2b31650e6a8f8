import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { isRecord, messageOf, parseJson } from '../../core';
import type { JsonObject } from '../../core';
import { UsageError } from '../usage-error';

const LOOPBACK = '127.0.0.1';
const MAX_BODY_BYTES = 10_000_000;
const TEXT = 'text/plain';

const FILES = new Map([
  ['', ['index.html', 'text/html']],
  ['page.js', ['page.js', 'text/javascript']],
  ['page.css', ['page.css', 'text/css']],
  ['licences.txt', ['licences.txt', TEXT]],
] as [string, [file: string, type: string]][]);

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  // The address holds the token.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
};

/** What the page may ask for, by name. `signal` aborts when the page stops waiting. */
export type Operations = Record<string, (body: JsonObject, signal: AbortSignal) => unknown>;

type Answer = [status: number, type: string, body: string | Buffer];

/** Serves the page and its operations on loopback, under an address that nobody can guess. */
export async function listen(
  operations: Operations,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const prefix = `/${randomBytes(24).toString('base64url')}`;
  const underWay = new Set<Promise<void>>();
  const server = createServer((request, response) => {
    const work = answer(request, response, prefix, operations)
      .catch((error): Answer => [error instanceof UsageError ? 400 : 500, TEXT, messageOf(error)])
      .then(([status, type, body]) => {
        response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` });
        response.end(body);
        underWay.delete(work);
      });
    underWay.add(work);
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    throw new UsageError(`Cannot listen on port ${port}: ${messageOf(error)}. Try another --port.`);
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${prefix}/`,
    async close() {
      server.close().closeAllConnections();
      // The calls are aborted by now, and must be reported before the module closes.
      await Promise.all(underWay);
    },
  };
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  prefix: string,
  operations: Operations,
): Promise<Answer> {
  const [address = ''] = (request.url ?? '').split('?');
  if (!isFromOwnPage(request) || !hasPrefix(address, prefix))
    return [403, TEXT, 'Open the address that toolhost inspect printed. It is new at each start.'];
  if (address === prefix) {
    response.setHeader('location', `${prefix}/`);
    return [308, TEXT, ''];
  }

  const name = address.slice(prefix.length + 1);
  const [file, type] = FILES.get(name) ?? [];
  if (file && type && request.method === 'GET') {
    const root = path.dirname(require.resolve('toolhost/package.json'));
    return [200, type, await readFile(path.join(root, 'dist/inspector', file))];
  }
  const operation = Object.hasOwn(operations, name) ? operations[name] : undefined;
  if (!operation || request.method !== 'POST') return [404, TEXT, 'There is nothing here.'];

  const left = new AbortController();
  // A method may keep its signal, which must not abort once its call has ended well.
  response.once('close', () => response.writableEnded || left.abort());
  const text = await readBody(request);
  if (text === undefined) return [413, TEXT, `The limit is ${MAX_BODY_BYTES / 1e6} MB.`];
  const body = parseJson(text);
  if (!isRecord(body)) throw new UsageError('The request must be a JSON object.');
  return [200, 'application/json', JSON.stringify(await operation(body, left.signal))];
}

/** Another site can point its own name at this machine, and any page can send a request to it. */
function isFromOwnPage({ headers: { host, origin }, socket }: IncomingMessage): boolean {
  const own = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`));
  return own.some((url) => url.host === host && (origin === undefined || origin === url.origin));
}

function hasPrefix(address: string, prefix: string): boolean {
  const [given, wanted] = [Buffer.from(address.split('/', 2).join('/')), Buffer.from(prefix)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** Undefined if it is too large. The rest is read and dropped, so that the sender gets the answer. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>)
    if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  return bytes > MAX_BODY_BYTES ? undefined : Buffer.concat(chunks).toString();
}
