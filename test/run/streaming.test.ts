import type { RunEvent } from 'toolhost';
import { brokenStream, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../support/conversation';
import { lastResults, note, shop } from './support';

const streamed = { ...ask(), stream: true as const };

function sse(...events: object[]) {
  const text = events
    .map((event: any) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('');
  return new Response(text, { headers: { 'content-type': 'text/event-stream' } });
}
const start = (...content: object[]) => ({
  type: 'message_start',
  message: { ...reply(), stop_reason: null, content },
});
const open = (index: number, content_block: object) => ({
  type: 'content_block_start',
  index,
  content_block,
});
const json = (index: number, partial_json: string) => ({
  type: 'content_block_delta',
  index,
  delta: { type: 'input_json_delta', partial_json },
});
const end = [
  {
    type: 'message_delta',
    delta: { stop_reason: 'tool_use' },
    usage: { output_tokens: 7, input_tokens: null },
  },
  { type: 'message_stop' },
];

async function eventsOf(params: object, script: any[]) {
  const events: RunEvent[] = [];
  const claude = fakeClaude(script);
  const result = await shop().host.run(claude.client, params as never, {
    onEvent: (event) => events.push(event),
  });
  const said = (type: string) =>
    events.flatMap((event) => (event.type === type && 'text' in event ? [event.text] : []));
  return { events, said, result, requests: claude.requests };
}

test('a streamed run and a plain one give the same conversation and events', async () => {
  const cited = {
    type: 'text',
    text: 'Grüße 🎉, as cited',
    citations: [{ type: 'char_location', cited_text: 'x' }],
  };
  const script = [
    reply(thinking('Let me think'), cited, note('naïve 🎉', 'c1'), toolUse('look', {}, 'c2')),
    reply('Done now.'),
  ];
  const [plain, live] = [await eventsOf(ask(), script), await eventsOf(streamed, script)];
  expect(live.result.messages).toEqual(plain.result.messages);
  expect(live.result.usage).toEqual(plain.result.usage);
  expect(plain.said('text')).toEqual([cited.text, 'Done now.']);
  expect(live.said('text').length).toBeGreaterThan(2);
  for (const type of ['text', 'thinking'])
    expect(live.said(type).join('')).toBe(plain.said(type).join(''));
  const ofCall = (events: RunEvent[]) =>
    events.filter((event) => 'id' in event && event.id === 'c1');
  const pieces = ofCall(live.events).filter((event) => event.type === 'tool_input');
  expect(pieces.map(({ json }) => json).join('')).toBe('{"text":"naïve 🎉"}');
  expect(ofCall(live.events).filter(({ type }) => type !== 'tool_input')).toEqual(
    ofCall(plain.events),
  );
  expect(ofCall(plain.events)).toEqual([
    { type: 'block_start', index: 2, kind: 'tool_use', id: 'c1', name: 'note' },
    { type: 'tool_call', id: 'c1', name: 'note', input: { text: 'naïve 🎉' } },
    { type: 'progress', id: 'c1', name: 'note', message: 'writing' },
    {
      type: 'tool_result',
      id: 'c1',
      name: 'note',
      outcome: 'ok',
      result: expect.objectContaining({ content: 'noted naïve 🎉' }),
    },
  ]);
  expect(live.events.slice(-2)).toEqual([
    { type: 'message', message: script[1] },
    { type: 'turn_end', status: 'done', text: 'Done now.' },
  ]);
});

test.each([{ max_tokens: 21_334 }, { max_tokens: 9000, model: 'claude-opus-4-1@20250805' }])(
  '%j streams under the hood, with whole texts',
  async (params) => {
    const { requests, said } = await eventsOf({ ...ask(), ...params }, [
      reply('All of it at once.'),
    ]);
    expect([requests.map(({ stream }) => stream), said('text')]).toEqual([
      [true],
      ['All of it at once.'],
    ]);
  },
);

test('the oddities of real streams: whole calls at the start, empty JSON, no block stop', async () => {
  const { host, ran } = shop();
  const odd = sse(
    start(note('a')),
    open(1, note('b')),
    open(2, toolUse('look')),
    json(2, ''),
    open(3, toolUse('note')),
    json(3, '{"text":'),
    json(3, '"c"}'),
    ...end,
  );
  const { usage } = await host.run(fakeClaude([odd]).client, streamed, { maxTurns: 1 });
  expect(ran).toEqual(['note a', 'note b', 'look', 'note c']);
  expect(usage).toMatchObject({ input_tokens: 10, output_tokens: 7 });
});

test.each(['{"text": "cut', '{"text": nope}'])(
  'a call with the JSON %s does not run, but its neighbour does',
  async (text) => {
    const { host, ran } = shop();
    const claude = fakeClaude([
      sse(start(), open(0, toolUse('note')), json(0, text), open(1, note('b')), ...end),
      reply('Ok.'),
    ]);
    const result = await host.run(claude.client, streamed);
    expect([ran, result.calls.map(({ outcome }) => outcome)]).toEqual([
      ['note b'],
      ['invalid', 'ok'],
    ]);
    expect(result.messages[1]!.content[0]).toMatchObject({ input: {} });
    expect(lastResults(result)[0]).toMatch(/not valid JSON.*: \w+/);
  },
);

test.each([
  ['breaks', () => brokenStream(reply('Hm', note('a')))],
  ['ends early', () => sse(start(), open(0, note('a')), end[0]!)],
  [
    'sends an error',
    () => sse(start(), open(0, note('a')), { type: 'error', error: { type: 'overloaded_error' } }),
  ],
])('a stream that %s runs nothing, keeps nothing, and can be retried', async (_, fault) => {
  const { host, ran } = shop();
  const claude = fakeClaude([fault(), reply('Ok.')]);
  const error = await rejection(host.run(claude.client, streamed));
  expect([error.name, error.messages, ran]).toEqual(['RunError', ask().messages, []]);
  expect((await host.resume(claude.client, stored(error.state))).text).toBe('Ok.');
  expect(claude.requests[1]!.stream).toBe(true);
});

test('an abort in mid-stream runs nothing, and no event follows it', async () => {
  const { host, ran } = shop();
  const controller = new AbortController();
  const onEvent = jest.fn(() => controller.abort());
  const claude = fakeClaude([reply('A long answer, in many parts.', note('a'))]);
  const error = await rejection(
    host.run(claude.client, streamed, { signal: controller.signal, onEvent }),
  );
  expect([error.messages, ran, onEvent.mock.calls.length]).toEqual([ask().messages, [], 1]);
});

test('a listener that throws, rejects or changes its events does not touch the run', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
  const script = [reply(thinking('Hm'), note('a', 'c1')), reply('Ok.')];
  const quiet = await eventsOf(streamed, script);
  const onEvent = (event: any) => {
    if (event.type === 'message') event.message.content.length = 0;
    if (event.type === 'tool_call') event.input.text = 'changed';
    if (event.type === 'tool_result')
      return Promise.reject(new Error((event.result.content = 'changed')));
    throw new Error('Socket closed');
  };
  const result = await shop().host.run(fakeClaude(script).client, streamed, { onEvent });
  expect(result.messages).toEqual(quiet.result.messages);
  expect(warn).toHaveBeenCalledWith('onEvent failed.', {
    type: 'ToolhostWarning',
    code: 'HOOK_FAILED',
    detail: expect.stringContaining('Socket closed'),
  });
  warn.mockRestore();
});
