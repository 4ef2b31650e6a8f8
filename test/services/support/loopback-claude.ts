import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type Anthropic from '@anthropic-ai/sdk';
import { apiError, checkRequest } from 'toolhost/testing';

type Answer = Anthropic.Message | Response;
type Respond = (request: any) => Answer | Promise<Answer>;
type Entry = Answer | Respond;

/** A scripted Claude that outlives the workers that call it. Any invalid request fails the test. */
export function useLoopbackClaude() {
  const problems: string[] = [];
  let script: Entry[] | Respond = [];
  const claude = {
    url: '',
    requests: [] as any[],
    headers: [] as IncomingHttpHeaders[],
    /** Takes one entry for each request, or one function for them all. */
    play(entries: Entry[] | Respond) {
      script = Array.isArray(entries) ? [...entries] : entries;
    },
  };

  async function answer(request: any) {
    claude.requests.push(request);
    const entry = Array.isArray(script) ? script.shift() : script;
    const faults = entry ? checkRequest(request) : ['The script is spent.'];
    problems.push(...faults);
    if (!entry || faults.length > 0) return apiError(400);
    const given = typeof entry === 'function' ? await entry(request) : entry;
    return given instanceof Response ? given : Response.json(given);
  }

  const server = createServer(async (incoming, outgoing) => {
    // A worker may be killed in the middle of a request.
    const request = await json(incoming).catch(() => undefined);
    if (!request) return;
    claude.headers.push(incoming.headers);
    // Under this path, a request that is meant to be invalid does not fail the test.
    const response = incoming.url!.startsWith('/refuses') ? apiError(400) : await answer(request);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(await response.text());
  });

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    claude.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterEach(() => {
    claude.requests = [];
    claude.headers = [];
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(() => {
    server.close().closeAllConnections();
  });
  return claude;
}

/** The tool results that a request ends with. */
export function resultsIn(request: any): string[] {
  return request.messages.at(-1).content.map((block: any) => block.content);
}
