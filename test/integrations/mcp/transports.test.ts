import type { ElicitResult } from '@modelcontextprotocol/client';
import { ToolHost } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import {
  closeAll,
  connect,
  CURRENT,
  http,
  PREVIOUS,
  serveHttp,
  stdio,
  textOf,
  YES,
} from './connections';
import { GIF, Shop } from './shop';

const transports = {
  stdio: async () => stdio('stdio-server.ts'),
  async http() {
    const host = new ToolHost([new Shop()]);
    return http(await serveHttp(() => createMcpServer(host), { sessions: true }));
  },
};

describe.each([
  ['stdio', CURRENT],
  ['stdio', PREVIOUS],
  ['http', CURRENT],
  ['http', PREVIOUS],
] as const)('the official client over %s, revision %s', (kind, revision) => {
  const ask = jest.fn<ElicitResult, [string]>();
  let client: Awaited<ReturnType<typeof connect>>;
  beforeAll(async () => {
    client = await connect(await transports[kind](), { revision, ask });
  });
  beforeEach(() => ask.mockReset());
  afterAll(closeAll);

  test('lists the tools with the schemas that Claude gets, and their hints', async () => {
    const { tools } = await client.listTools();
    expect(tools).toEqual(
      new ToolHost([new Shop()]).tools().map(({ name, description, input_schema }) => ({
        name,
        description,
        inputSchema: input_schema,
        annotations: { readOnlyHint: name === 'add', idempotentHint: name === 'add' },
      })),
    );
  });

  test('calls a tool, with its input repaired or refused', async () => {
    expect(await textOf(client, 'add', { a: 1, b: '2' })).toBe('3');
    expect(await client.callTool({ name: 'add', arguments: { a: 'one', b: 2 } })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/Invalid input\na: /) }],
    });
  });

  test("gets a tool's error as a result, and an unknown tool as a protocol error", async () => {
    expect(await client.callTool({ name: 'fail' })).toMatchObject({
      isError: true,
      content: [{ type: 'text', text: 'Error: Out of stock.' }],
    });
    await expect(client.callTool({ name: 'ad' })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('No tool is named "ad". Nearest: add'),
    });
  });

  test('gets an image', async () => {
    expect((await client.callTool({ name: 'show' })).content).toEqual([
      { type: 'text', text: 'A lamp' },
      { type: 'image', mimeType: 'image/gif', data: GIF.toString('base64') },
    ]);
  });

  test('gets progress, counting up', async () => {
    const onprogress = jest.fn();
    await client.callTool({ name: 'pack' }, { onprogress });
    expect(onprogress.mock.calls.flat()).toEqual([
      { progress: 1, message: 'boxing' },
      { progress: 2, message: 'labelling' },
    ]);
  });

  test("cancels a call, which aborts the tool's signal", async () => {
    const controller = new AbortController();
    const onprogress = () => controller.abort(new Error('Changed my mind'));
    await expect(
      client.callTool({ name: 'wait' }, { signal: controller.signal, onprogress }),
    ).rejects.toThrow('Changed my mind');
    // The tool's own timeout would abort it too, but only long after this gives up.
    const { content } = await client.callTool({ name: 'saw_abort' }, { timeout: 30_000 });
    expect(content).toEqual([{ type: 'text', text: 'true' }]);
  });

  test('is asked for approval with the repaired input, and the call runs once', async () => {
    const before = Number(await textOf(client, 'refund_count'));
    ask.mockReturnValue(YES);
    expect(await textOf(client, 'refund', { cents: '500' })).toBe('refunded 500');
    expect(ask.mock.calls).toEqual([
      ['Run refund with this input?\n{\n  "cents": 500,\n  "note": "none"\n}'],
    ]);
    expect(await textOf(client, 'refund_count')).toBe(String(before + 1));
  });

  test('is not asked about a call that needs no approval', async () => {
    expect(await textOf(client, 'refund', { cents: 5 })).toBe('refunded 5');
    expect(ask).not.toHaveBeenCalled();
  });

  test.each<ElicitResult>([
    { action: 'decline' },
    { action: 'cancel' },
    { action: 'accept', content: { approve: false } },
    { action: 'accept', content: { approve: 'true' } },
    { action: 'accept', content: {} },
  ])('runs nothing when the user answers %j', async (answer) => {
    const before = await textOf(client, 'refund_count');
    ask.mockReturnValue(answer);
    expect(await textOf(client, 'refund', { cents: 500 })).toMatch(/not approved, and did not run/);
    expect(await textOf(client, 'refund_count')).toBe(before);
  });

  test('without elicitation, is told that the call did not run', async () => {
    const plain = await connect(await transports[kind](), { revision });
    expect(await textOf(plain, 'refund', { cents: 500 })).toMatch(/needs approval.*did not run/);
    expect(await textOf(plain, 'refund_count')).toBe('0');
  });
});
