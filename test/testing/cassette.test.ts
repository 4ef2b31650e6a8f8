import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Anthropic } from '@anthropic-ai/sdk';
import { ToolHost } from 'toolhost';
import { apiError, cassette, fakeClaude, reply, type ScriptEntry, toolUse } from 'toolhost/testing';
import { question } from './requests';

let folder: string;
let path: string;

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'cassette-'));
  path = join(folder, 'cassettes', 'run.json');
});

afterEach(() => {
  jest.restoreAllMocks();
  fs.rmSync(folder, { recursive: true });
});

const clientOver = (fetch: ReturnType<typeof cassette>) =>
  new Anthropic({ apiKey: 'dummy-key', baseURL: 'http://127.0.0.1', openTelemetry: false, fetch });
const recording = (...script: ScriptEntry[]) =>
  clientOver(cassette(path, { fetch: fakeClaude(script).fetch }));
const replaying = () => clientOver(cassette(path));
const saved = () => fs.readFileSync(path, 'utf8');

test('replays whole, streamed and retried replies, and leaves its fetch alone', async () => {
  const [whole, streamed] = [reply('One'), reply('東京', toolUse('add', { a: 1 }))];
  const run = async (client: Anthropic) => [
    await client.messages.create(question),
    await client.messages.stream(question).finalMessage(),
  ];
  const fetch = jest.fn();

  expect(await run(recording(apiError(529), whole, streamed))).toMatchObject([whole, streamed]);
  expect(await run(clientOver(cassette(path, { fetch })))).toMatchObject([whole, streamed]);
  expect(fetch).not.toHaveBeenCalled();
  expect(JSON.parse(saved()).version).toBe(1);
});

test('replays a version 1 file, recorded from a scripted Claude', async () => {
  const client = clientOver(cassette(join(__dirname, 'fixtures', 'version-1.json')));

  expect((await client.messages.create(question)).content).toMatchObject([{ text: 'Hello.' }]);
  expect((await client.messages.stream(question).finalMessage()).content).toMatchObject([
    { text: 'Grüße.' },
    { name: 'add', input: { a: 1, b: 2 } },
  ]);
});

test('a run, with its cache marks, replays a file that has none', async () => {
  const client = clientOver(cassette(join(__dirname, 'fixtures', 'version-1.json')));

  expect((await new ToolHost([]).run(client, question)).text).toBe('Hello.');
});

describe('cache marks', () => {
  const mark = { cache_control: { type: 'ephemeral' } };
  const text = (words: string, more?: object) => ({ type: 'text', text: words, ...more });
  const tool = (more?: object) => ({ name: 'add', input_schema: { type: 'object' }, ...more });
  async function replay(recorded: object, sent: object) {
    await recording(reply('Hi')).messages.create({ ...question, ...recorded });
    return replaying().messages.create({ ...question, ...sent });
  }

  test.each([
    [{ system: 'A' }, { system: [text('A', mark)] }],
    [{ system: [text('A', mark)] }, { system: 'A' }],
    [
      { system: [text('A', { cache_control: null }), text('B')] },
      { system: [text('A'), text('B', mark)] },
    ],
    [{ tools: [tool()] }, { tools: [tool(mark)], ...mark }],
  ])('are no difference between %j and %j', async (recorded, sent) => {
    expect((await replay(recorded, sent)).content).toMatchObject([{ text: 'Hi' }]);
  });

  test.each([
    [{ system: 'A' }, { system: [text('B', mark)] }, 'system: recorded "A", sent "B"'],
    [{ system: 'A' }, { system: [text('A', mark), text('B')] }, 'system: recorded "A", sent ['],
    [{ system: 'A' }, { system: [text('A', { citations: [] })] }, 'system: recorded "A", sent ['],
    [
      { tools: [tool()] },
      { tools: [tool({ input_schema: { type: 'object', ...mark } })] },
      'tools.0.input_schema.cache_control: recorded nothing',
    ],
  ])('hide no difference between %j and %j', async (recorded, sent, difference) => {
    await expect(replay(recorded, sent)).rejects.toThrow(difference);
  });
});

test('replays requests in any order, with any order of keys, once each', async () => {
  const echo: ScriptEntry = ({ system }) => reply(String(system));
  const recorder = recording(echo, echo);
  await recorder.messages.create({ ...question, system: 'A' });
  await recorder.messages.create({ ...question, system: 'B' });
  const { messages } = replaying();

  expect((await messages.create({ system: 'B', ...question })).content).toMatchObject([
    { text: 'B' },
  ]);
  expect((await messages.create({ system: 'A', ...question })).content).toMatchObject([
    { text: 'A' },
  ]);
  await expect(messages.create({ system: 'A', ...question })).rejects.toThrow('is spent');
});

test('says what differs, without a retry', async () => {
  const long = 'Be brief. '.repeat(50);
  await recording(reply('Hi')).messages.create({ ...question, system: `${long}Old` });
  const fetch = jest.fn(cassette(path));
  const changed = clientOver(fetch).messages.create({
    ...question,
    messages: [{ role: 'user', content: 'Ho' }],
    system: `${long}New`,
    stop_sequences: ['x'],
  });

  await expect(changed).rejects.toThrow('messages.0.content: recorded "Hi", sent "Ho"');
  await expect(changed).rejects.toThrow(/system: recorded "….*Old", sent "….*New"/);
  await expect(changed).rejects.toThrow('stop_sequences: recorded nothing, sent ["x"]');
  expect(fetch).toHaveBeenCalledTimes(1);
});

test('sends but never stores headers and MCP tokens, and replays with another token', async () => {
  const withToken = (authorization_token: string) => ({
    ...question,
    mcp_servers: [
      { type: 'url' as const, name: 'crm', url: 'http://127.0.0.1', authorization_token },
    ],
  });
  const message = reply('Hi');
  const upstream = fakeClaude([Response.json(message, { headers: { 'set-cookie': 'secret' } })]);
  const recorder = clientOver(cassette(path, { fetch: upstream.fetch }));
  await recorder.beta.messages.create(withToken('secret'));

  expect(upstream.requests).toEqual([withToken('secret')]);
  expect(saved()).not.toMatch(/secret|dummy-key|authorization_token/);
  expect(await replaying().beta.messages.create(withToken('other'))).toEqual(message);
});

test('records neither a refused key nor another endpoint', async () => {
  const { messages } = recording(apiError(401));

  await expect(messages.create(question)).rejects.toMatchObject({ status: 401 });
  await expect(messages.countTokens(question)).rejects.toMatchObject({ status: 404 });
  expect(fs.existsSync(path)).toBe(false);
});

test('replays an error that is not JSON', async () => {
  const blocked = new Response('<h1>Blocked</h1>', { status: 403 });

  await expect(recording(blocked).messages.create(question)).rejects.toThrow('<h1>Blocked</h1>');
  await expect(replaying().messages.create(question)).rejects.toThrow('<h1>Blocked</h1>');
});

test('a write that fails half-way is reported, and leaves the last whole file', async () => {
  const { messages } = recording(reply('One'), reply('Two'));
  await messages.create(question);
  const before = saved();
  const write = fs.writeFileSync;
  jest.spyOn(fs, 'writeFileSync').mockImplementation((file) => {
    write(file, '{ "vers');
    throw new Error('disk full');
  });

  await expect(messages.create(question)).rejects.toThrow('cannot be written: disk full');
  expect(saved()).toBe(before);
  expect(fs.readdirSync(dirname(path))).toEqual(['run.json']);
});

test('a missing file needs a fetch', () => {
  expect(() => cassette(path)).toThrow(`There is no cassette at ${path}`);
});

test.each([
  ['{ "version": 1, "exch', 'is damaged: it is not a JSON object'],
  ['{ "exchanges": [] }', 'is damaged: it has no known version'],
  ['{ "version": 1 }', 'is damaged: it has no list'],
  ['{ "version": 1, "exchanges": [{ "request": {}, "status": 200 }] }', 'is damaged: exchanges.0'],
  ['{ "version": 2 }', 'has format version 2'],
])('refuses the file %s, and does not record over it', (content, reason) => {
  fs.mkdirSync(dirname(path));
  fs.writeFileSync(path, content);

  expect(() => cassette(path, { fetch: jest.fn() })).toThrow(reason);
});
