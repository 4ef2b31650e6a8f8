import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { mcpTools, type MCPClientLike } from '@anthropic-ai/sdk/helpers/beta/mcp';
import { betaMemoryTool } from '@anthropic-ai/sdk/helpers/beta/memory';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { BetaLocalFilesystemMemoryTool } from '@anthropic-ai/sdk/tools/memory/node';
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { configured, perContext, prefixed, ToolHost } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { ask, stored } from '../support/conversation';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const text = (value: string) => ({ type: 'text' as const, text: value });

const repeat = betaZodTool({
  name: 'repeat',
  description: 'Repeats a word.',
  inputSchema: z.object({ word: z.string().trim(), times: z.number().int().max(5).default(2) }),
  cache_control: { type: 'ephemeral' },
  run: ({ word, times }) => word.repeat(times),
});

const server = new McpServer({ name: 'test', version: '1.0.0' });
server.registerTool(
  'add',
  { description: 'Adds.', inputSchema: z.object({ a: z.number().min(0), b: z.number() }) },
  ({ a, b }) => ({ content: [text(String(a + b))] }),
);
server.registerTool('draw', { description: 'Draws.' }, () => ({
  content: [text('A dot'), { type: 'image', data: PNG, mimeType: 'image/png' }],
}));
server.registerTool('fail', { description: 'Fails.' }, () => ({
  content: [text('No luck.')],
  isError: true,
}));
server.registerTool('mute', { description: 'Says nothing.' }, () => ({ content: [] }));

const mcp = new Client({ name: 'test', version: '1.0.0' });
const folder = mkdtempSync(path.join(tmpdir(), 'toolhost-memory-'));
let remote: ReturnType<typeof mcpTools>;
let memory: ReturnType<typeof betaMemoryTool>;

beforeAll(async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), mcp.connect(near)]);
  remote = mcpTools((await mcp.listTools()).tools, mcp as MCPClientLike);
  memory = betaMemoryTool(await BetaLocalFilesystemMemoryTool.init(folder));
});
afterAll(async () => {
  await mcp.close();
  rmSync(folder, { recursive: true });
});

test("a host sends the definitions that the SDK's runner would", async () => {
  const tools = [repeat, ...remote, memory];
  const { client, requests } = fakeClaude([reply('Hi.'), reply('Hi.')]);
  await client.beta.messages.toolRunner({ ...ask(), tools, thread: false });
  await new ToolHost(tools).run(client, ask());
  expect(requests[1]!.tools).toHaveLength(6);
  expect(requests[1]!.tools).toEqual(requests[0]!.tools);
});

test('all three kinds work in run, and from a stored state in resume', async () => {
  const newHost = () => new ToolHost([repeat, prefixed('mcp_', remote), memory]);
  const file = '/memories/note.txt';
  const { client } = fakeClaude([
    reply(
      toolUse('repeat', { word: ' ab ' }),
      toolUse('mcp_add', { a: 1, b: 2 }),
      toolUse('memory', { command: 'create', path: file, file_text: 'Likes tea.' }),
    ),
    reply('Noted.'),
    reply(
      toolUse('repeat', { word: 'c', times: '3' }),
      toolUse('mcp_add', { a: '3', b: 4 }),
      toolUse('memory', { command: 'view', path: file }),
    ),
    reply('Tea.'),
  ]);
  const first = await newHost().run(client, ask());
  expect(first.messages[2]!.content).toMatchObject([
    { content: 'abab' },
    { content: [text('3')] },
    { is_error: false },
  ]);
  expect(readFileSync(path.join(folder, file), 'utf8')).toBe('Likes tea.');

  const second = await newHost().resume(client, stored(first.state), { message: 'And?' });
  expect(second).toMatchObject({ status: 'done', text: 'Tea.' });
  expect(second.messages.at(-2)!.content).toMatchObject([
    { content: 'ccc' },
    { content: [text('7')] },
    { content: expect.stringContaining('Likes tea.') },
  ]);
});

test.each([
  ['repeat', { word: 'a', times: 6 }, /^Error: Invalid input\ntimes: /],
  ['repeat', {}, /^Error: Invalid input\nword: /],
  ['add', { a: 'one', b: 2 }, /^Error: Invalid input\na: /],
  ['add', { a: JSON.parse('1234567890123456789'), b: 2 }, /a: is a number too long/],
  ['add', { a: -1, b: 2 }, /^Error: .*validation/],
  ['fail', {}, /^Error: No luck\.$/],
  ['memory', { command: 'view', path: '/memories/absent' }, /^Error: .*does not exist/],
  ['memory', { command: 'forget' }, /^Error: forget not implemented$/],
])('%s(%j) is an error that Claude can act on', async (name, input, message) => {
  expect(await callTool(new ToolHost([repeat, remote, memory]), name, input)).toMatchObject({
    is_error: true,
    content: expect.stringMatching(message),
  });
});

test("an MCP tool's image and its empty result can be sent", async () => {
  const { client } = fakeClaude([reply(toolUse('draw'), toolUse('mute')), reply('Done.')]);
  const { messages } = await new ToolHost(remote).run(client, ask());
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } };
  expect(messages[2]!.content).toMatchObject([
    { content: [text('A dot'), image] },
    { content: '(no output)' },
  ]);
});

test("the host's cap and middleware apply", async () => {
  const seen: unknown[] = [];
  const host = new ToolHost([repeat], {
    maxResultChars: 50,
    middleware: [(call, next) => (seen.push(call.input), next())],
  });
  const word = 'a'.repeat(100);
  expect((await callTool(host, 'repeat', { word })).content).toMatch(/^a+… .*left out]$/);
  expect(seen).toEqual([{ word, times: 2 }]);
});

test('run gets a signal, and a copy of the block as Claude sent it', async () => {
  const block = toolUse('peek', { n: '1' });
  const peek = betaZodTool({
    name: 'peek',
    description: 'Peeks.',
    inputSchema: z.object({ n: z.number() }),
    run(_, context) {
      const seen = JSON.stringify([context?.toolUse, context?.signal?.aborted]);
      Object.assign(context!.toolUse.input as object, { n: 'changed' });
      return seen;
    },
  });
  const { content } = await new ToolHost([peek]).dispatch(block);
  expect(block.input).toEqual({ n: '1' });
  expect(JSON.parse(content as string)).toEqual([block, false]);
});

describe('perContext', () => {
  const MEMORY = { type: 'memory_20250818', name: 'memory' } as const;
  const principal = (user: string) => user;
  const own = perContext(MEMORY, async (user: string) =>
    betaMemoryTool(await BetaLocalFilesystemMemoryTool.init(path.join(folder, user))),
  );

  test('gives each user a memory of their own, under one definition', async () => {
    const host = new ToolHost([own], { principal });
    const file = '/memories/diary.txt';
    const use = (context: string, input: object) =>
      callTool(host, 'memory', { path: file, ...input }, { context });
    await Promise.all(
      ['ada', 'bo'].map((user) => use(user, { command: 'create', file_text: `I am ${user}.` })),
    );
    expect((await use('ada', { command: 'view' })).content).toContain('I am ada.');
    expect((await use('bo', { command: 'view' })).content).toContain('I am bo.');
    expect((await use('cy', { command: 'view' })).content).toContain('does not exist');
    expect(host.tools('ada')).toEqual(new ToolHost([memory]).tools());
  });

  test('makes one tool for a call, which parses its input before a guard sees it', async () => {
    const make = jest.fn((user: string) => ({ ...repeat, run: ({ word }: any) => user + word }));
    const needsApproval = jest.fn((_input: object) => false);
    const host = new ToolHost([configured(perContext(repeat, make), { needsApproval })]);
    const { content } = await callTool(host, 'repeat', { word: ' ! ' }, { context: 'ada' });
    expect(content).toBe('ada!');
    expect(needsApproval.mock.calls[0]![0]).toEqual({ word: '!', times: 2 });
    expect(make).toHaveBeenCalledTimes(1);
  });

  test.each([
    ['another tool', () => repeat, 'must return an SDK tool named memory'],
    ['nothing', () => undefined as never, 'must return an SDK tool named memory'],
    ['a tool with a guard', () => ({ ...memory, needsApproval: true }), 'configured(source'],
  ])('runs nothing if the function gives %s', async (_, make, message) => {
    const onError = jest.fn();
    const host = new ToolHost([perContext(MEMORY, make)], { onError });
    const input = { command: 'view', path: '/memories' };
    expect((await callTool(host, 'memory', input)).is_error).toBe(true);
    expect(onError.mock.calls[0][0].message).toContain(message);
  });

  test('needs a definition', () => {
    expect(() => new ToolHost([(perContext as Function)(() => memory)])).toThrow(
      "perContext takes a definition and a function. Write perContext({ type: 'memory_20250818'",
    );
  });

  test('is the only way to have a memory on a host with a principal', () => {
    for (const source of [memory, configured(memory, { needsApproval: true })]) {
      expect(() => new ToolHost([source], { principal })).toThrow(
        "all its users would read and write one memory. Make one for each user: perContext({ type: 'memory_20250818', name: 'memory' }, (context) => betaMemoryTool(",
      );
    }
    const shared = perContext(memory, () => memory);
    expect(new ToolHost([shared], { principal }).tools('ada')).toHaveLength(1);
  });
});
