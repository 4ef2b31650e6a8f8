// Servers that bend the protocol, on loopback, through the official client.
import { randomUUID } from 'node:crypto';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { McpServer, Server } from '@modelcontextprotocol/server';
import { Ajv2020 } from 'ajv/dist/2020';
import { Param, Tool, ToolHost } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool, checkRequest } from 'toolhost/testing';
import { z } from 'zod';
import { counting, obedient, rowsIn } from '../../run/kept/support';
import { ask } from '../../support/conversation';
import { withTools } from '../../testing/requests';
import { closeAll, connect, CURRENT, http, PREVIOUS, serveHttp, serveJson } from './connections';

const string = { type: 'string' };
const text = (value: string) => ({ type: 'text', text: value });
const object = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });
const tool = (name: string, inputSchema: unknown = object({}), rest = {}) => ({
  name,
  inputSchema,
  ...rest,
});
const namesOf = (host: ToolHost) => host.tools().map(({ name }) => name);
const contentOf = async (host: ToolHost, name: string, input = {}) =>
  (await callTool(host, name, input)).content;

afterEach(closeAll);

describe.each([CURRENT, PREVIOUS])('on revision %s', (revision) => {
  /** A host for a server whose list is `pages`, by cursor. By default each tool echoes its arguments. */
  async function hostOf(pages: object[] | ((cursor?: string) => object), result?: object) {
    const calls: unknown[] = [];
    const url = await serveJson(({ method, params }) => {
      if (method === 'tools/list')
        return Array.isArray(pages) ? { tools: pages } : pages(params?.cursor);
      calls.push(params.arguments);
      return result ?? { content: [text('Done.')] };
    });
    const client = await connect(http(url), { revision });
    const source = await mcpSource(client);
    const warnings: string[] = [];
    const host = new ToolHost([source], {
      onWarning: ({ message }) => void warnings.push(message),
    });
    expect(checkRequest(withTools(...host.tools()))).toEqual([]);
    return { host, client, source, calls, warnings };
  }

  test('a result with a block for each of many rows is kept as one list', async () => {
    const content = Array.from({ length: 5000 }, (_, id) => text(`{"id":${id},"owner":"ann"}`));
    const { host } = await hostOf([tool('rows')], { content });
    const { client } = obedient();
    const { state } = await host.run(
      client,
      ask(JSON.stringify({ name: 'rows', id: 'a', input: {} })),
    );
    const answer = await host.resume(client, state, { message: counting('a') });
    expect(rowsIn(answer.text)).toEqual([['ann', 5000]]);
  });

  test('a result that misses its outputSchema still reaches Claude', async () => {
    const outputSchema = object({ id: string }, { additionalProperties: false });
    const result = { content: [], structuredContent: { id: 'a', extra: 1 } };
    const { host, client, calls } = await hostOf(
      [tool('add', object({}), { outputSchema })],
      result,
    );

    expect(await callTool(host, 'add', {})).toMatchObject({
      content: '{"id":"a","extra":1}',
      is_error: false,
    });
    expect(calls).toHaveLength(1);
    await expect(client.callTool({ name: 'add' })).rejects.toMatchObject({ code: -32602 });
  });

  test('Claude is told that a tool ran if its own server refuses the result', async () => {
    let writes = 0;
    const url = await serveHttp(() => {
      const server = new McpServer({ name: 'crm', version: '1' });
      server.registerTool('add', { outputSchema: z.object({ id: z.string() }) }, () => ({
        content: [],
        structuredContent: { id: ++writes } as never,
      }));
      return server.server;
    });
    const host = new ToolHost([await mcpSource(await connect(http(url), { revision }))], {
      maskErrors: true,
    });

    expect(await contentOf(host, 'add')).toMatch(/^Error: The tool ran, but/);
    expect(writes).toBe(1);
  });

  test('one odd tool, on any page, does not lose the others', async () => {
    const second = [
      tool('empty', {}),
      tool('text', string),
      tool('unset', object({ a: string }, { required: null }), {
        description: null,
        annotations: null,
      }),
      { inputSchema: {} },
      null,
    ];
    const { host, client, warnings } = await hostOf((cursor) =>
      cursor ? { tools: second } : { tools: [tool('good')], nextCursor: 'next' },
    );

    await expect(client.listTools()).rejects.toThrow('Invalid result');
    expect(namesOf(host)).toEqual(['good', 'empty', 'unset']);
    expect(warnings).toEqual([
      expect.stringMatching(/"text": it is left out.*not describe an object/),
    ]);
    for (const name of namesOf(host)) expect(await contentOf(host, name)).toBe('Done.');
  });

  const tree = { kids: { type: 'array', items: { $ref: '#' } } };
  const typed = object({ '@odata.type': string }, { required: ['@odata.type'] });
  test.each<[string, object, object, object, object?]>([
    [
      'nullable beside enum',
      object({ a: { ...string, enum: ['x'], nullable: true } }),
      { a: null },
      { a: 'y' },
    ],
    [
      'nullable beside allOf',
      object(
        { a: { allOf: [{ $ref: '#/$defs/a' }], nullable: true } },
        { $defs: { a: object({ b: string }) } },
      ),
      { a: null },
      { a: { b: [] } },
    ],
    [
      'nullable beside $ref',
      object({ a: { $ref: '#/$defs/a', nullable: true } }, { $defs: { a: string } }),
      { a: null },
      { a: [] },
    ],
    [
      'a nested key that the API refuses, beside a free-form object',
      object({ rows: { type: 'array', items: typed }, free: { type: 'object' } }),
      { rows: [{ '_odata.type': 'x' }], free: { '_odata.type': 1, '@odata.type': 2 } },
      { rows: [{}] },
      { rows: [{ '@odata.type': 'x' }], free: { '_odata.type': 1, '@odata.type': 2 } },
    ],
    [
      'such a key in a union at the root',
      { type: 'object', anyOf: [typed] },
      { input: { '_odata.type': 'x' } },
      { input: {} },
      { '@odata.type': 'x' },
    ],
    [
      'a $ref to the root',
      object({ $top: string, ...tree }),
      { kids: [{ _top: 'x', kids: [] }] },
      { kids: [{ _top: [] }] },
      { kids: [{ $top: 'x', kids: [] }] },
    ],
    [
      'a $ref to a root that may be null',
      { ...object({ next: { $ref: '#' } }), type: ['object', 'null'] },
      { next: { next: null } },
      { next: 1 },
    ],
    [
      'a $ref to an anchor',
      object(
        { a: { $ref: '#name' }, b: { $ref: '#old' } },
        { $defs: { a: { $anchor: 'name', ...string }, b: { $id: '#old', type: 'number' } } },
      ),
      { a: 'x', b: 1 },
      { a: {} },
    ],
    [
      'a $ref to a property',
      object({ 'a/b': string, c: { $ref: '#/properties/a~1b' } }),
      { a_b: 'x', c: 'y' },
      { c: {} },
      { 'a/b': 'x', c: 'y' },
    ],
  ])('a schema with %s takes a valid input', async (...[, schema, valid, invalid, sent]) => {
    const { host, calls } = await hostOf([tool('t', schema)]);
    const fits = new Ajv2020({ strict: false }).compile(host.tools()[0]!.input_schema);

    expect([fits(valid), fits(invalid)]).toEqual([true, false]);
    expect(await contentOf(host, 't', valid)).toBe('Done.');
    expect(calls).toEqual([sent ?? valid]);
  });

  test("a nested key cannot also be sent by the server's name", async () => {
    const { host, calls } = await hostOf([tool('t', object({ a: typed }))]);
    const input = { a: { '_odata.type': 'x', '@odata.type': 'y' } };

    expect(await contentOf(host, 't', input)).toContain('must be sent as _odata.type');
    expect(calls).toEqual([]);
  });

  test.each([
    ['a list that the client takes', tool('first')],
    ['a list that it refuses', tool('first', {})],
  ])('an empty cursor is followed, in %s', async (_name, first) => {
    const { host } = await hostOf((cursor) =>
      cursor === undefined ? { tools: [first], nextCursor: '' } : { tools: [tool('second')] },
    );
    expect(namesOf(host)).toEqual(['first', 'second']);
  });

  test('a list that always ends with an empty cursor ends', async () => {
    const { host } = await hostOf(() => ({ tools: [tool('only', {})], nextCursor: '' }));
    expect(namesOf(host)).toEqual(['only']);
  });

  test('a tool that a model cannot call is left out, and the instructions are kept', async () => {
    const visibleTo = (...visibility: string[]) => ({ _meta: { ui: { visibility } } });
    const { host, source } = await hostOf([
      // The current revision has no `execution`, and its client drops the key.
      ...(revision === PREVIOUS
        ? [tool('task', object({}), { execution: { taskSupport: 'required' } })]
        : []),
      tool('either', object({}), { execution: { taskSupport: 'optional' } }),
      tool('for_app', object({}), visibleTo('app')),
      tool('for_both', object({}), visibleTo('app', 'model')),
    ]);

    expect(namesOf(host)).toEqual(['either', 'for_both']);
    expect(source.instructions).toBe('Search first.');
  });

  test('structured content is read a fixed number of times, beside any number of blocks', async () => {
    const readsBeside = async (blocks: number) => {
      const content = Array.from({ length: blocks }, (_, at) => text(`row ${at}`));
      const { client } = await hostOf([tool('t')], { content, structuredContent: { rows: 1 } });
      let reads = 0;
      const counting = {
        listTools: () => client.listTools(),
        callTool: async (params: { name: string }) => ({
          ...(await client.callTool(params)),
          structuredContent: Object.defineProperty({}, 'rows', {
            enumerable: true,
            get: () => ++reads && 1,
          }),
        }),
      };
      expect(await contentOf(new ToolHost([await mcpSource(counting)]), 't')).toHaveLength(
        blocks + 1,
      );
      return reads;
    };
    expect(await readsBeside(1000)).toBe(await readsBeside(1));
  });
});

describe('a server that has lost the session', () => {
  async function restarting() {
    const state = { session: randomUUID(), isDown: false, calls: 0, clients: [] as Client[] };
    const url = await serveJson(
      ({ method }) =>
        method === 'tools/list'
          ? { tools: [tool('add')] }
          : { content: [text(`call ${++state.calls}`)] },
      () => state.session,
    );
    async function open() {
      if (state.isDown) throw new Error('ECONNREFUSED db.internal');
      const client = await connect(http(url), { revision: PREVIOUS });
      state.clients.push(client);
      return client;
    }
    return { state, open, restart: () => void (state.session = randomUUID()) };
  }

  test('did not run the call, and Claude is told so', async () => {
    const { state, open, restart } = await restarting();
    const host = new ToolHost([await mcpSource(await open())], { maskErrors: true });
    restart();

    expect(await contentOf(host, 'add')).toMatch(
      /^Error: The session .* so the call did not run\.$/,
    );
    expect(state.calls).toBe(0);
  });

  test('is connected to once more for any number of calls, each of which runs once', async () => {
    const { state, open, restart } = await restarting();
    const source = await mcpSource(open);
    const host = new ToolHost([source]);
    restart();

    const answers = await Promise.all([1, 2, 3].map(() => contentOf(host, 'add')));
    expect(new Set(answers)).toEqual(new Set(['call 1', 'call 2', 'call 3']));
    expect(state.clients.map(({ transport }) => transport !== undefined)).toEqual([false, true]);

    await source.close();
    expect(await contentOf(host, 'add')).toContain('did not run');
    expect([state.calls, state.clients.length]).toEqual([3, 2]);
  });

  test('is tried again by the next call if it cannot be reached', async () => {
    const { state, open, restart } = await restarting();
    const host = new ToolHost([await mcpSource(open)], { maskErrors: true });
    restart();
    state.isDown = true;

    expect(await contentOf(host, 'add')).toBe(
      'Error: The MCP server cannot be reached, so the call did not run.',
    );
    state.isDown = false;
    expect(await contentOf(host, 'add')).toBe('call 1');
  });

  test("is not confused with a tool's own error, which is never sent twice", async () => {
    let calls = 0;
    const url = await serveHttp(() => {
      const server = new Server({ name: 'crm', version: '1' }, { capabilities: { tools: {} } });
      server.setRequestHandler('tools/list', () => ({ tools: [tool('add') as never] }));
      server.setRequestHandler('tools/call', () => {
        calls++;
        throw Object.assign(new Error('Error POSTing to endpoint: Session not found'), {
          code: 404,
        });
      });
      return server;
    });
    const host = new ToolHost([await mcpSource(() => connect(http(url)))], { maskErrors: false });

    expect(await contentOf(host, 'add')).toContain('may have taken effect');
    expect(calls).toBe(1);
  });
});

test.each(['in memory', 'on loopback'])(
  'a tool with returns is listed and called %s',
  async (where) => {
    class Level {
      @Param() units!: number;
    }
    class Stock {
      @Tool({ description: 'Counts.', returns: Level }) count() {
        return { units: 3 };
      }
    }
    const create = () => createMcpServer(new ToolHost([new Stock()]));
    const [near, far] = InMemoryTransport.createLinkedPair();
    await create().connect(far);
    const transport = where === 'in memory' ? near : http(await serveHttp(create));
    const client = await connect(transport, { revision: PREVIOUS });

    expect((await client.listTools()).tools).toMatchObject([
      { outputSchema: { properties: { units: {} } } },
    ]);
    expect((await client.callTool({ name: 'count' })).structuredContent).toEqual({ units: 3 });
  },
);
