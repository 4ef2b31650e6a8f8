import { Conversations, memoryStore, ToolHost, type RunOptions } from 'toolhost';
import { fakeClaude, reply, thinking, type ScriptEntry } from 'toolhost/testing';
import { ask } from '../../support/conversation';
import { library, PARAMS, read } from './support';

const SHORT = { type: 'ephemeral' } as const;
const LONG = { type: 'ephemeral', ttl: '1h' } as const;
const text = (words: string, mark?: object): any => ({
  type: 'text',
  text: words,
  cache_control: mark,
});

/** Where a request's marks are, in prompt order, each with its lifetime. */
function marks(value: any, path = ''): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const keys = path ? Object.keys(value) : ['tools', 'system', 'messages'];
  const inner = keys.flatMap((key) =>
    marks(value[key], key === 'content' ? path : `${path}.${key}`),
  );
  const mark = value.cache_control;
  return mark ? [...inner, `${path.slice(1) || 'top'} ${mark.ttl ?? '5m'}`] : inner;
}

async function marksSent(
  params: object,
  options: RunOptions,
  script: ScriptEntry[] = [reply('Hi.')],
) {
  const claude = fakeClaude(script);
  await library().run(claude.client, { ...ask(), ...params }, options);
  return marks(claude.requests.at(-1));
}

test('the tools, the system prompt and the newest message are marked, and nothing is stored', async () => {
  const claude = fakeClaude([reply(thinking('Hm.'), read(1), read(2)), reply('Done.')]);
  const params = { ...ask(), system: 'Be brief.' };
  const { state } = await library().run(claude.client, params, { cache: true });
  expect(claude.requests.map((request) => marks(request))).toEqual([
    ['tools.1 5m', 'system.0 5m', 'messages.0.0 5m'],
    ['tools.1 5m', 'system.0 5m', 'messages.2.1 5m'],
  ]);
  expect(claude.requests[0]!.system).toEqual([text('Be brief.', SHORT)]);
  expect(JSON.stringify([state, params])).not.toContain('cache_control');
});

test("'1h' gives every mark that lifetime", async () => {
  const claude = fakeClaude([reply('Hi.')]);
  await library().run(claude.client, { ...ask(), system: [text('a'), text('b')] }, { cache: '1h' });
  expect(marks(claude.requests[0])).toEqual(['tools.1 1h', 'system.1 1h', 'messages.0.0 1h']);
  expect(claude.requests[0]!.messages[0]!.content).toEqual([text('Hello', LONG)]);
});

test('it is on in run and in Conversations, unless it is turned off', async () => {
  expect(await marksSent({}, {})).toEqual(['tools.1 5m', 'messages.0.0 5m']);
  expect(await marksSent({ system: 'Be brief.' }, { cache: false })).toEqual([]);
  const claude = fakeClaude(() => reply('Hi.'));
  await new Conversations(library(), claude.client, { store: memoryStore(), params: PARAMS }).send(
    'a',
    'Hello',
  );
  await new Conversations(library(), claude.client, {
    store: memoryStore(),
    params: PARAMS,
    cache: false,
  }).send('a', 'Hello');
  expect(claude.requests.map((request) => marks(request))).toEqual([
    ['tools.1 5m', 'messages.0.0 5m'],
    [],
  ]);
});

test.each([[''], [' \n'], [[]]])(
  'no tools and the system prompt %j get no mark',
  async (system) => {
    const claude = fakeClaude([reply('Hi.')]);
    await new ToolHost([]).run(claude.client, { ...ask(), system }, { cache: true });
    expect(claude.requests).toEqual([
      { ...PARAMS, system, messages: [{ role: 'user', content: [text('Hello', SHORT)] }] },
    ]);
  },
);

test('a deferred tool and a thinking block are passed over', async () => {
  const tools = [{ name: 'rare', input_schema: { type: 'object' }, defer_loading: true }];
  const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
  const paused = { ...reply(search, thinking('Hm.')), stop_reason: 'pause_turn' as const };
  expect(await marksSent({ tools }, { cache: true }, [paused, reply('Hi.')])).toEqual([
    'tools.1 5m',
    'messages.1.0 5m',
  ]);
});

test('a system message that the API is to clear is passed over', async () => {
  const messages = [
    ...ask().messages,
    { role: 'system', content: 'Be brief.', clear_at: 'next_user_message' },
  ];
  expect(await marksSent({ messages }, {})).toEqual(['tools.1 5m', 'messages.0.0 5m']);
});

test('each request reads all that the one before it wrote', async () => {
  const script = [reply(read(8000)), reply(...Array(30).fill('Hm.'), read(8000)), reply('Done.')];
  const usages: any[] = [];
  const onEvent = (event: any) => event.type === 'message' && usages.push(event.message.usage);
  const { client } = fakeClaude(script, { contextWindow: Infinity });
  await library().run(client, { ...ask(), system: 's'.repeat(8000) }, { cache: true, onEvent });
  const [first, second, third] = usages;
  expect(usages.map((usage) => usage.input_tokens)).toEqual([0, 0, 0]);
  expect(first.cache_creation_input_tokens).toBeGreaterThan(2000);
  expect(second.cache_read_input_tokens).toBe(first.cache_creation_input_tokens);
  expect(third.cache_read_input_tokens).toBe(
    second.cache_read_input_tokens + second.cache_creation_input_tokens,
  );
});

test.each([
  [19, ['tools.1 5m', 'messages.4.0 5m']],
  [20, ['tools.1 5m', 'messages.2.0 5m', 'messages.4.0 5m']],
])('with %i new blocks, the marks are %j', async (blocks, expected) => {
  const script = [reply(read(1)), reply(...Array(blocks - 2).fill('Hm.'), read(1)), reply('Done.')];
  expect(await marksSent({}, { cache: true }, script)).toEqual(expected);
});

describe("beside the app's own marks", () => {
  const user = (...content: object[]) => ({ messages: [{ role: 'user', content }] });

  test.each<[string, object, true | '1h', string[]]>([
    [
      'a marked system prompt gets no second mark',
      { system: [text('a', SHORT), text('b')] },
      true,
      ['tools.1 5m', 'system.0 5m', 'messages.0.0 5m'],
    ],
    [
      'the last free mark goes to the newest message',
      { system: [text('a', SHORT), text('b', SHORT), text('c', SHORT)] },
      true,
      ['system.0 5m', 'system.1 5m', 'system.2 5m', 'messages.0.0 5m'],
    ],
    [
      'four leave room for none',
      { system: ['a', 'b', 'c', 'd'].map((words) => text(words, SHORT)) },
      true,
      ['system.0 5m', 'system.1 5m', 'system.2 5m', 'system.3 5m'],
    ],
    [
      'the top-level parameter stands for the newest message',
      { system: 'a', cache_control: SHORT },
      true,
      ['tools.1 5m', 'system.0 5m', 'top 5m'],
    ],
    [
      'a marked system prompt keeps its hour',
      { system: [text('a', LONG)] },
      true,
      ['tools.1 1h', 'system.0 1h', 'messages.0.0 5m'],
    ],
    [
      'a marked document keeps its hour',
      { system: 'a', ...user(text('doc', LONG), text('question')) },
      true,
      ['tools.1 1h', 'system.0 1h', 'messages.0.0 1h', 'messages.0.1 5m'],
    ],
    [
      'a marked newest message keeps its hour',
      user(text('doc', LONG)),
      true,
      ['tools.1 1h', 'messages.0.0 1h'],
    ],
    [
      'the top-level parameter keeps its hour',
      { system: 'a', cache_control: LONG },
      true,
      ['tools.1 1h', 'system.0 1h', 'top 1h'],
    ],
    [
      'no hour follows five minutes',
      { system: [text('a', SHORT)] },
      '1h',
      ['tools.1 1h', 'system.0 5m', 'messages.0.0 5m'],
    ],
    [
      "the mark on the tools gives way to the app's",
      { system: 'a', ...user(text('b', SHORT), text('c', SHORT), text('d')) },
      true,
      ['system.0 5m', 'messages.0.0 5m', 'messages.0.1 5m', 'messages.0.2 5m'],
    ],
    [
      'past four, the oldest marks in messages give way',
      {
        system: 'a',
        ...user(...['b', 'c', 'd', 'e'].map((words) => text(words, SHORT)), text('f')),
      },
      true,
      ['messages.0.1 5m', 'messages.0.2 5m', 'messages.0.3 5m', 'messages.0.4 5m'],
    ],
    [
      'five before the messages become four',
      { system: ['a', 'b', 'c', 'd', 'e'].map((words) => text(words, SHORT)) },
      true,
      ['system.0 5m', 'system.1 5m', 'system.2 5m', 'system.3 5m'],
    ],
    [
      'four before the messages leave no room for the top-level parameter',
      {
        system: ['a', 'b', 'c', 'd'].map((words) => text(words, SHORT)),
        cache_control: SHORT,
        ...user(text('e', SHORT)),
      },
      true,
      ['system.0 5m', 'system.1 5m', 'system.2 5m', 'system.3 5m'],
    ],
    [
      "marks inside a document's source count",
      {
        system: 'a',
        ...user({
          type: 'document',
          source: { type: 'content', content: [text('b', LONG), text('c', SHORT)] },
        }),
      },
      true,
      ['system.0 1h', 'messages.0.0.source.0 1h', 'messages.0.0.source.1 5m', 'messages.0.0 5m'],
    ],
    [
      "a five-minute mark of the app's is not lengthened",
      user(text('a', SHORT), text('b', LONG)),
      true,
      ['tools.1 1h', 'messages.0.0 5m', 'messages.0.1 5m'],
    ],
  ])('%s', async (_, params, cache, expected) => {
    expect(await marksSent(params, { cache })).toEqual(expected);
  });

  test.each<[string, object, string[]]>([
    [
      'the top-level parameter counts as one of the four',
      {
        cache_control: SHORT,
        ...user(...['a', 'b', 'c', 'd'].map((w) => text(w, SHORT)), text('e')),
      },
      ['messages.0.1 5m', 'messages.0.2 5m', 'messages.0.3 5m', 'top 5m'],
    ],
    [
      'unless the last block has a mark',
      { cache_control: SHORT, ...user(...['a', 'b', 'c', 'd'].map((w) => text(w, SHORT))) },
      ['messages.0.0 5m', 'messages.0.1 5m', 'messages.0.2 5m', 'messages.0.3 5m', 'top 5m'],
    ],
    [
      'its hour is shortened after five minutes',
      { cache_control: LONG, ...user(text('a', SHORT), text('b')) },
      ['messages.0.0 5m', 'top 5m'],
    ],
  ])('with cache: false, %s', async (_, params, expected) => {
    expect(await marksSent(params, { cache: false })).toEqual(expected);
  });
});
