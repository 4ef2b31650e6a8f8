import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type Anthropic from '@anthropic-ai/sdk';
import { apiError, checkRequest, type FakeClaude } from 'toolhost/testing';

type Answer = Anthropic.Message | Response;
type Respond = (request: any) => Answer | Promise<Answer>;
type Entry = Answer | Respond;

/**
 * A scripted Claude that outlives the workers that call it. Any invalid request fails the test.
 * The script and `requests` get each request through `view`, and `sent` has them as they came.
 */
export function useLoopbackClaude(view = (request: any) => request) {
  const problems: string[] = [];
  let script: Entry[] | Respond = [];
  let fake: FakeClaude | undefined;
  const claude = {
    url: '',
    requests: [] as any[],
    sent: [] as any[],
    headers: [] as IncomingHttpHeaders[],
    /** Takes one entry for each request, or one function for them all. */
    play(entries: Entry[] | Respond) {
      script = Array.isArray(entries) ? [...entries] : entries;
    },
    /** For the rest of the test, this fake answers, and judges the requests itself. */
    serve<F extends FakeClaude>(given: F) {
      return (fake = given);
    },
  };

  async function answer(sent: any) {
    if (fake)
      return fake.fetch(`${claude.url}/v1/messages`, {
        method: 'POST',
        body: JSON.stringify(sent),
      });
    const request = view(sent);
    claude.sent.push(sent);
    claude.requests.push(request);
    const entry = Array.isArray(script) ? script.shift() : script;
    const faults = entry ? checkRequest(sent) : ['The script is spent.'];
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
    fake = undefined;
    claude.requests = [];
    claude.sent = [];
    claude.headers = [];
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(() => {
    server.close().closeAllConnections();
  });
  return claude;
}

/** A request as it was before it got its cache marks, for which text has to become a block. */
export function withoutCacheMarks(request: any) {
  const unmarked = (parts: any) => {
    if (!Array.isArray(parts)) return parts;
    if (parts.length === 1 && parts[0].type === 'text' && parts[0].cache_control)
      return parts[0].text;
    return parts.map(({ cache_control: _, ...part }) => part);
  };
  const messages = request.messages.map((one: any) => ({ ...one, content: unmarked(one.content) }));
  return { ...request, system: unmarked(request.system), tools: unmarked(request.tools), messages };
}

/** The tool results that a request ends with. */
export function resultsIn(request: any): string[] {
  return request.messages.at(-1).content.map((block: any) => block.content);
}
