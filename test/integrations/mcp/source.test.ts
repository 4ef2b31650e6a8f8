import { Ajv2020 } from 'ajv/dist/2020';
import { configured, prefixed, ToolHost, type HostOptions } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool, checkRequest } from 'toolhost/testing';
import { withTools } from '../../testing/requests';
import { closeAll, connect, http, serveHttp } from './connections';
import { GIF, PDF } from './shop';

interface McpClient {
  listTools: (params?: { cursor: string }) => Promise<any>;
  callTool: (params: any, options: any) => Promise<any>;
}

const text = (value: string) => ({ type: 'text', text: value });
const object = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });
const tool = (name: string, inputSchema: unknown = { type: 'object' }) => ({ name, inputSchema });
const echo: McpClient['callTool'] = async (params) => ({ content: [text(JSON.stringify(params))] });
const sourceOf = (tools: any[], answer = echo) =>
  mcpSource({ listTools: async () => ({ tools }), callTool: answer });

async function hostOf(tools: any[], answer = echo, options: HostOptions = {}) {
  const host = new ToolHost([await sourceOf(tools, answer)], options);
  expect(checkRequest(withTools(...host.tools()))).toEqual([]);
  return host;
}
const received = async (host: ToolHost, name: string, input = {}) =>
  JSON.parse((await callTool(host, name, input)).content as string);

afterEach(async () => {
  jest.restoreAllMocks();
  await closeAll();
});

describe('the list', () => {
  test('is read to its last page', async () => {
    const listTools = async ({ cursor = '0' } = {}) => ({
      tools: [tool(`t${cursor}`), tool('on_every_page')],
      nextCursor: cursor === '2' ? undefined : `${Number(cursor) + 1}`,
    });
    const host = new ToolHost([await mcpSource({ listTools, callTool: echo })]);

    expect(host.tools().map(({ name }) => name)).toEqual(['t0', 'on_every_page', 't1', 't2']);
  });

  test.each<[McpClient['listTools'], string]>([
    [
      async (params) => ({ tools: [], nextCursor: params?.cursor === 'a' ? 'b' : 'a' }),
      'did not end',
    ],
    [() => Promise.reject(new Error('Not connected')), 'could not be listed: Not connected'],
    [undefined as never, 'takes a connected MCP client'],
  ])('says why it cannot be read (%#)', async (listTools, message) => {
    await expect(mcpSource({ listTools, callTool: echo })).rejects.toThrow(message);
  });

  test('gets names that the API accepts, in any order, and calls use the original', async () => {
    const long = 'x'.repeat(127);
    const originals = ['crm.find', 'a.b', 'a_b', 'a/b', `${long}1`, `${long}2`, '検索', '削除'];
    const namesOf = async (list: string[]) =>
      (await hostOf(list.map((name) => tool(name)))).tools().map(({ name }) => name);
    const names = await namesOf(originals);
    const host = new ToolHost([
      prefixed('p_', await sourceOf(originals.map((name) => tool(name)))),
    ]);

    expect([names[0], names[2]]).toEqual(['crm_find', 'a_b']);
    expect(await namesOf(originals.toReversed())).toEqual(names.toReversed());
    for (const [index, name] of names.entries()) {
      expect((await received(host, `p_${name}`)).name).toBe(originals[index]);
    }
  });

  test('keeps annotations for configured, and for a server of our own', async () => {
    const annotations = { readOnlyHint: true, openWorldHint: false };
    const choose = jest.fn();
    const host = new ToolHost([
      configured(await sourceOf([{ ...tool('a.b'), annotations }]), choose),
    ]);
    const client = await connect(http(await serveHttp(() => createMcpServer(host))));

    expect(choose).toHaveBeenCalledWith({
      name: 'a_b',
      mcpName: 'a.b',
      readOnly: false,
      annotations,
    });
    expect((await client.listTools()).tools).toMatchObject([{ annotations }]);
  });
});

describe('a schema that the API would reject', () => {
  const string = { type: 'string' };
  const either = object(
    { a: string, b: string },
    { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  );
  const tree = {
    anyOf: [
      object({ leaf: { $ref: '#/$defs/leaf' }, kids: { type: 'array', items: { $ref: '#' } } }),
    ],
    $defs: { leaf: string },
  };

  test.each<[string, unknown, object, object, object?]>([
    ['no type', { properties: { a: string } }, { a: 'x' }, { a: [] }],
    [
      'null keywords',
      object({ a: { ...string, description: null } }, { required: null }),
      {},
      { a: [] },
    ],
    [
      'a draft 7 tuple',
      object(
        { a: { type: 'array', items: [string], additionalItems: false } },
        { $schema: 'http://json-schema.org/draft-07/schema#' },
      ),
      { a: ['x'] },
      { a: ['x', 'y'] },
    ],
    [
      'a draft 4 bound',
      object({ a: { type: 'number', minimum: 0, exclusiveMinimum: true } }),
      { a: 1 },
      { a: 0 },
    ],
    ['draft 3 required', object({ a: { ...string, required: true } }), { a: 'x' }, {}],
    [
      'OpenAPI nullable',
      object({ a: { ...string, nullable: true } }, { required: ['a', 'a'] }),
      { a: null },
      {},
    ],
    [
      'a key such as $filter',
      object({ $filter: string }, { required: ['$filter'] }),
      { _filter: 'x' },
      {},
      { $filter: 'x' },
    ],
    [
      'a union at the root',
      either,
      { input: { a: 'x' } },
      { input: { a: 'x', b: 'y' } },
      { a: 'x' },
    ],
    [
      'a recursive union',
      tree,
      { input: { kids: [{ leaf: 'x' }] } },
      { input: { kids: [{ leaf: 1 }] } },
      { kids: [{ leaf: 'x' }] },
    ],
  ])('with %s is adapted, and means the same', async (...[, schema, valid, invalid, sent]) => {
    const before = JSON.stringify(schema);
    const host = await hostOf([tool('t', schema)]);
    const fits = new Ajv2020({ strict: false }).compile(host.tools()[0]!.input_schema);

    expect([fits(valid), fits(invalid)]).toEqual([true, false]);
    expect((await received(host, 't', valid)).arguments).toEqual(sent ?? valid);
    expect(JSON.stringify(schema)).toBe(before);
  });

  test.each<[unknown, string]>([
    [object({ a: { type: 'text' } }), 'not valid JSON Schema (inputSchema/properties/a/type'],
    [{ type: 'array' }, 'does not describe an object'],
    [object({ a: { $ref: '#missing' } }), 'refers to #missing, which it does not have'],
    [
      object({ a: object({ '@id': string }, { allOf: [{ propertyNames: { pattern: '^@' } }] }) }),
      'does not accept the property "@id"',
    ],
    [
      object({ $a: string }, { dependentRequired: { $a: ['b'] } }),
      'does not accept the property "$a"',
    ],
  ])('%j is left out with a warning', async (schema, reason) => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
    const host = await hostOf([tool('bad', schema), tool('good')]);

    expect(host.tools().map(({ name }) => name)).toEqual(['good']);
    expect(warn.mock.calls.map(([message]) => message)).toEqual([expect.stringContaining(reason)]);
  });

  test("a guard reads the server's own arguments, and cannot be passed by their other name", async () => {
    const tools = [tool('renamed', object({ $top: { type: 'number' } })), tool('wrapped', either)];
    const host = new ToolHost([
      configured(await sourceOf(tools), ({ name }) => ({
        needsApproval: (input: any) => (name === 'renamed' ? input.$top > 10 : input.a === 'all'),
      })),
    ]);
    const answer = async (name: string, input: object) =>
      (await callTool(host, name, input)).content;

    expect(await answer('renamed', { _top: 99 })).toContain('needs approval');
    expect(await answer('renamed', { _top: 1, $top: 99 })).toContain('must be sent as _top');
    expect(await answer('wrapped', { input: { a: 'all' } })).toContain('needs approval');
    expect((await received(host, 'renamed')).arguments).toEqual({});
    expect((await received(host, 'wrapped', { input: { b: 'x' } })).arguments).toEqual({ b: 'x' });
  });

  test('a guard that reads the name offered to Claude blocks the call', async () => {
    const source = await sourceOf([tool('t', object({ $top: { type: 'number' } }))]);
    const host = new ToolHost([
      configured(source, { needsApproval: (input: any) => input._top > 10 }),
    ]);

    expect(await callTool(host, 't', { _top: 99 })).toMatchObject({
      is_error: true,
      content: expect.stringContaining('Its keys are: $top'),
    });
  });
});

describe('results', () => {
  const gif = GIF.toString('base64');
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/gif', data: gif } };
  const resource = (fields: object) => ({
    type: 'resource',
    resource: { uri: 'crm://1', ...fields },
  });
  const link = { type: 'resource_link', uri: 'crm://1', name: 'Ada' };

  test.each<[string, object, unknown]>([
    ['nothing', { content: [] }, '(no output)'],
    [
      'a mislabelled image',
      { content: [text('Logo'), { type: 'image', data: gif, mimeType: 'image/png' }] },
      [text('Logo'), image],
    ],
    [
      'audio',
      { content: [text('Call'), { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' }] },
      [text('Call'), text(expect.stringContaining('(audio/wav, 3 bytes) was left out'))],
    ],
    ['a link', { content: [link] }, JSON.stringify(link)],
    ['a text resource', { content: [resource({ text: 'Notes' })] }, 'crm://1\nNotes'],
    [
      'text in a blob',
      { content: [resource({ blob: btoa('a,b'), mimeType: 'text/csv' })] },
      'crm://1\na,b',
    ],
    [
      'Latin-1 in a blob',
      { content: [resource({ blob: btoa('é'), mimeType: 'text/csv; charset=latin1' })] },
      'crm://1\né',
    ],
    [
      'an unknown charset in a blob',
      { content: [resource({ blob: btoa('é'), mimeType: 'text/csv; charset=utf-9' })] },
      expect.stringContaining('charset=utf-9, 1 bytes) was left out'),
    ],
    ['an image in a blob', { content: [resource({ blob: gif })] }, [image]],
    [
      'a PDF',
      { content: [resource({ blob: PDF.toString('base64') })] },
      [expect.objectContaining({ type: 'document', title: 'crm://1' })],
    ],
    [
      'a new kind of block',
      { content: [{ type: 'hologram', id: 1 }] },
      '{"type":"hologram","id":1}',
    ],
    ['structured content alone', { structuredContent: { a: 1 } }, '{"a":1}'],
    [
      'structured content that the text repeats',
      { content: [text('{ "a": 1 }')], structuredContent: { a: 1 } },
      '{ "a": 1 }',
    ],
    [
      'a wrapped copy of the text',
      { content: [text('Ada')], structuredContent: { result: 'Ada' } },
      'Ada',
    ],
    [
      'structured content beside a summary',
      { content: [text('Found')], structuredContent: { a: 1 } },
      [text('Found'), text('{"a":1}')],
    ],
    [
      'an error',
      { isError: true, content: [text('No such id')], structuredContent: { code: 4 } },
      'Error: No such id\n{"code":4}',
    ],
  ])('%s', async (_name, result, content) => {
    const host = await hostOf([tool('t')], async () => result, { maskErrors: true });

    expect(await callTool(host, 't', {})).toMatchObject({ content, is_error: 'isError' in result });
  });

  test('maskErrors hides a failed connection, but not a complaint about the input', async () => {
    const failures = [
      new Error('ECONNREFUSED db.internal'),
      { code: -32602, message: 'id is too small' },
    ];
    const host = await hostOf([tool('t')], () => Promise.reject(failures.shift()), {
      maskErrors: true,
    });

    expect((await callTool(host, 't', {})).content).toContain('internal error');
    expect((await callTool(host, 't', {})).content).toBe('Error: id is too small');
  });
});
