// Sends the same generated inputs to one app as tool calls and over loopback HTTP.
import assert from 'node:assert/strict';
import { request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { appFor, type Effect } from './shop.js';
import { MASKED, onEachPlatform, test } from './support.js';

interface Case {
  tool: string;
  input: Record<string, unknown>;
  handler: string;
  /** The same call, as a client would write it by hand. */
  http: { method: string; path: string; body?: object };
}

const AWKWARD = [
  'all',
  'ALL',
  'stats',
  '..',
  '.',
  '',
  'a/b',
  '../admin',
  '%2F',
  '%61ll',
  'a?b',
  'a#b',
  'a;b',
];
const word = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: 'binary', maxLength: 6 }));
const id = fc.oneof(fc.constantFrom('A1', 'B2', 'broken'), word);
const pathOf = (value: string) => `/api/orders/${encodeURIComponent(value)}`;
const some = <T extends object>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.record<T, never>(fields, { requiredKeys: [], noNullPrototype: true });
const filled = word.filter((value) => value !== '');

const cases: fc.Arbitrary<Case> = fc.oneof(
  id.map((id) => ({
    tool: 'orders_find',
    input: { id },
    handler: 'find',
    http: { method: 'GET', path: pathOf(id) },
  })),
  id.map((id) => ({
    tool: 'orders_remove',
    input: { id },
    handler: 'remove',
    http: { method: 'DELETE', path: pathOf(id) },
  })),
  some({ q: filled, limit: fc.integer({ min: 1, max: 50 }), open: fc.boolean() }).map((input) => ({
    tool: 'orders_search',
    input,
    handler: 'search',
    http: { method: 'GET', path: `/api/orders?${new URLSearchParams(input as any)}` },
  })),
  fc
    .tuple(
      id,
      some({
        note: filled,
        price: fc.integer({ min: 0, max: 20 }),
        tags: fc.array(filled, { maxLength: 3 }),
      }),
    )
    .map(([id, body]) => ({
      tool: 'orders_update',
      input: { id, ...body },
      handler: 'update',
      http: { method: 'PATCH', path: pathOf(id), body },
    })),
);
const users = fc.constantFrom('ann', 'ann', 'agent', 'agent', 'admin', 'admin', 'stranger');

// Not fetch, which would resolve ".." before the app saw it.
function overHttp(port: number, user: string, { method, path, body }: Case['http']) {
  const headers = { authorization: user, ...(body && { 'content-type': 'application/json' }) };
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    request({ host: '127.0.0.1', port, method, path, headers }, async (response) =>
      resolve({ status: response.statusCode!, body: await text(response) }),
    )
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

onEachPlatform('a tool call and the same request over HTTP', (start) => {
  test('have the same effects, statuses and bodies', async () => {
    const effects: Effect[] = [];
    const { app, call } = await start(appFor(effects));
    await app.listen(0, '127.0.0.1');
    const { port } = app.getHttpServer().address() as AddressInfo;
    const seen = new Set<number | string>();

    const property = fc.asyncProperty(
      users,
      cases,
      async (user, { tool, input, handler, http }) => {
        const result = await call(tool, input, user);
        const ofTool = effects.splice(0);
        const { status, body } = await overHttp(port, user, http);
        const ofHttp = effects.splice(0);
        assert.deepEqual(
          ofTool.filter((effect) => effect.handler !== handler),
          [],
        );
        assert.doesNotMatch(result, /secret/);

        if (/^Error: (The call did not run|Invalid input\nid)/.test(result)) {
          // Only an id that cannot be a segment, or that HTTP takes to another route, may be refused.
          const isSegment = !['', '.', '..'].includes(input.id as string);
          assert.ok(!isSegment || /^(all|stats)$/i.test(input.id as string), result);
          assert.ok(!isSegment || ofHttp.every((effect) => effect.handler !== handler));
          assert.deepEqual(ofTool, []);
          seen.add('refused');
          return;
        }
        assert.deepEqual(ofTool, ofHttp);
        const shown = status < 300 ? body || '(no output)' : `Error: HTTP ${status}: ${body}`;
        assert.equal(result, status < 500 ? shown : MASKED);
        seen.add(status);
      },
    );
    await fc.assert(property, { seed: 13, numRuns: 600 });
    assert.deepEqual(seen, new Set([200, 204, 400, 401, 403, 404, 500, 'refused']));
  });
});
