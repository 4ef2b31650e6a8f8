import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isRecord, isSameJson, messageOf, parseJson } from '../../core';
import type { JsonObject } from '../../core';
import { readCassette, writeCassette } from './cassette-file';
import type { Exchange } from './cassette-file';
import { comparable, differences } from './differences';
import { errorResponse, eventStreamResponse, QUICK_RETRY, readIncoming } from '../http';
import type { Fetch, Incoming } from '../http';

const MAX_DIFFERENCES_SHOWN = 5;

/** Options of `cassette`. */
export interface CassetteOptions {
  /** The `fetch` to record through. It is used only if the file does not exist. */
  fetch?: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
}

/**
 * Creates a `fetch` for an SDK client that replays the file at `path`, with no network. If the file
 * does not exist, it is recorded through `options.fetch`. A request that was not recorded gets a 400
 * that says what differs. Throws if it can neither replay nor record.
 *
 * @example
 * ```ts
 * const client = new Anthropic({ apiKey: 'unused', fetch: cassette('test/cassettes/refund.json') });
 * ```
 */
export function cassette(
  path: string,
  options: CassetteOptions = {},
): (input: string | URL | Request, init?: RequestInit) => Promise<Response> {
  const file = resolve(path);
  if (existsSync(file)) return player(file);
  if (options.fetch) return recorder(file, options.fetch);
  throw new Error(
    `There is no cassette at ${file}. To record one, pass cassette(path, { fetch }).`,
  );
}

function player(file: string): Fetch {
  const unplayed = readCassette(file);
  for (const exchange of unplayed) exchange.request = comparable(exchange.request);
  // A 400, because the SDK would retry a rejection and report it as a connection error.
  const mismatch = (reason: string): Response =>
    errorResponse(400, `The cassette ${file} ${reason}\nTo record it again, delete it.`);

  return async (input, init) => {
    const incoming = await readIncoming(input, init);
    const body = recordableBody(incoming);
    if (!body) return mismatch(`holds only calls to /v1/messages, not ${incoming.path}.`);
    const request = comparable(body);
    // Any unplayed exchange will do, since concurrent requests come in no fixed order.
    const match = unplayed.find((exchange) => differences(exchange.request, request).next().done);
    if (match) {
      unplayed.splice(unplayed.indexOf(match), 1);
      return play(match, incoming.signal);
    }
    // The file may hold several conversations, and the differences from another one would mislead.
    const next = unplayed.find((one) => opensAlike(one.request, request)) ?? unplayed[0];
    if (!next) return mismatch('is spent: this run makes more requests than the recorded one.');
    const found = [...differences(next.request, request)];
    const shown = found.slice(0, MAX_DIFFERENCES_SHOWN);
    if (found.length > shown.length) shown.push(`and ${found.length - shown.length} more`);
    return mismatch(`does not match this request:\n${shown.join('\n')}`);
  };
}

function opensAlike(a: JsonObject, b: JsonObject): boolean {
  return isSameJson([a.messages].flat()[0], [b.messages].flat()[0]);
}

function recorder(file: string, upstream: Fetch): Fetch {
  const exchanges: Exchange[] = [];
  return async (input, init) => {
    const request = recordableBody(await readIncoming(input, init));
    const response = await upstream(input, init);
    // Other endpoints may carry credentials. A recorded 401 would be replayed after the key is fixed.
    if (!request || response.status === 401) return response;
    // Read the whole body, so that the exchange is on disk before the caller sees any of it.
    const text = await response.text();
    exchanges.push(exchangeOf(request, response, text));
    try {
      writeCassette(file, exchanges);
    } catch (error) {
      return errorResponse(400, `The cassette ${file} cannot be written: ${messageOf(error)}`);
    }
    return new Response(text, response);
  };
}

/** The body of a Messages call, without the tokens of its MCP servers. */
function recordableBody({ createsMessage, text }: Incoming): JsonObject | undefined {
  const body = createsMessage ? parseJson(text) : undefined;
  if (!isRecord(body)) return undefined;
  for (const server of [body.mcp_servers].flat()) {
    if (isRecord(server)) delete server.authorization_token;
  }
  return body;
}

function exchangeOf(request: JsonObject, { status, headers }: Response, text: string): Exchange {
  if (headers.get('content-type')?.includes('text/event-stream')) {
    return { request, status, sse: text };
  }
  const response = parseJson(text);
  return response === undefined ? { request, status, text } : { request, status, response };
}

function play(exchange: Exchange, signal: AbortSignal): Response {
  const init = { status: exchange.status, headers: QUICK_RETRY };
  if ('response' in exchange) return Response.json(exchange.response, init);
  if ('sse' in exchange) return eventStreamResponse(exchange.sse, { signal });
  return new Response(exchange.text, init);
}
