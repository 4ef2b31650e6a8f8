import { Conversations, memoryStore, RunError, type RunEvent } from 'toolhost';
import { apiError, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, rejection, stored, unmarked } from '../support/conversation';
import { deepFreeze } from '../support/deep-freeze';
import { expectValid, lastResults, note, shop } from './support';

test('the round trip keeps the reply whole, and sends the whole history with the same tools', async () => {
  const { host } = shop();
  const kept = [
    thinking(''),
    { type: 'novel', data: [1] },
    note('a', 'c1'),
    toolUse('note', { Text: 'b' }, 'c2'),
  ];
  const last = reply('All', ' ', 'done.');
  const claude = fakeClaude([reply('', ...kept), last]);
  const result = await host.run(claude.client, deepFreeze({ ...ask(), system: 'Be brief.' }));

  const [first, second] = claude.requests.map(unmarked);
  expect(first!.tools).toEqual(host.tools());
  expect(second).toEqual({
    ...first,
    messages: [
      ...first!.messages,
      { role: 'assistant', content: kept },
      {
        role: 'user',
        content: [
          { type: 'tool_result', tool_use_id: 'c1', content: 'noted a', is_error: false },
          { type: 'tool_result', tool_use_id: 'c2', content: 'noted b', is_error: false },
        ],
      },
    ],
  });
  expect(result).toMatchObject({ status: 'done', text: 'All done.', message: last, pending: [] });
  expect(result.messages).toHaveLength(4);
  expect(result.calls[1]).toEqual({
    id: 'c2',
    name: 'note',
    input: { Text: 'b' },
    repairs: [{ path: 'text', kind: 'renamed_key' }],
    outcome: 'ok',
    durationMs: expect.any(Number),
  });
  expect(result.state).toStrictEqual(stored(result.state));
});

test('each kind of failure is an answer, and the run goes on', async () => {
  const { host } = shop({ timeoutMs: 5 });
  const claude = fakeClaude([
    reply(toolUse('nope'), toolUse('note'), toolUse('hang'), note('a')),
    reply('Ok.'),
  ]);
  const { calls, status } = await host.run(claude.client, ask());
  expect([status, ...calls.map(({ outcome }) => outcome)]).toEqual([
    'done',
    'unknown_tool',
    'invalid',
    'timeout',
    'ok',
  ]);
});

test('a reply that the API would not take back is made fit for the history', async () => {
  const { host, ran } = shop();
  const deep = `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`;
  const odd = reply(
    'half \ud83d',
    toolUse('note', '{"text":"a"}'),
    toolUse('note', 'DEEP'),
    note('b', 'x'),
    note('c', 'x'),
  );
  const body = JSON.stringify(odd).replace('"DEEP"', deep);
  const claude = fakeClaude([
    new Response(body, { headers: { 'content-type': 'application/json' } }),
    reply('Ok.'),
  ]);
  const result = await host.run(claude.client, ask());
  expect([result.status, ran]).toEqual(['done', ['note a', 'note b']]);
  expect(lastResults(result)[1]).toContain('limit of 64 levels');
});

test('usage is summed at any depth', async () => {
  const using = (message: any, searches: number) => ({
    ...message,
    usage: { ...message.usage, server_tool_use: { web_search_requests: searches } },
  });
  const claude = fakeClaude([using(reply(note('a')), 1), reply(note('b')), using(reply('Ok.'), 2)]);
  const { usage } = await shop().host.run(claude.client, ask());
  expect(usage).toMatchObject({
    input_tokens: 30,
    output_tokens: 15,
    server_tool_use: { web_search_requests: 3 },
  });
});

test.each([
  [undefined, 20],
  [2, 2],
])('maxTurns %s stops after %s requests, with every call answered', async (maxTurns, turns) => {
  const { host, ran } = shop();
  const claude = fakeClaude([
    ...Array.from({ length: turns }, () => reply(note('a'))),
    reply('Ok.'),
  ]);
  const result = await host.run(claude.client, ask(), { maxTurns });
  expect([result.status, claude.requests.length, ran.length]).toEqual(['max_turns', turns, turns]);
  expectValid(result.messages);
  expect((await host.resume(claude.client, stored(result.state))).text).toBe('Ok.');
});

test('a forced tool_choice holds for one request', async () => {
  const claude = fakeClaude([reply(note('a')), reply('Ok.')]);
  const tool_choice = { type: 'tool', name: 'note', disable_parallel_tool_use: true } as const;
  await shop().host.run(claude.client, { ...ask(), tool_choice });
  expect(claude.requests.map((request) => request.tool_choice)).toEqual([
    tool_choice,
    { type: 'auto', disable_parallel_tool_use: true },
  ]);
});

test("toolSearch defers the tools, and server tools go after the host's", async () => {
  const claude = fakeClaude([reply('Ok.')]);
  const tools = [{ type: 'web_search_20250305', name: 'web_search' } as const];
  await shop({ toolSearch: 'regex' }).host.run(claude.client, { ...ask(), tools });
  expect(unmarked(claude.requests[0]!.tools).slice(3)).toEqual([
    expect.objectContaining({ name: 'hang', defer_loading: true }),
    { type: 'tool_search_tool_regex_20251119', name: 'tool_search_tool_regex' },
    ...tools,
  ]);
});

test('client.beta works, and an mcp_servers token is sent but never stored', async () => {
  const { host } = shop();
  const mcp_servers = [
    { type: 'url' as const, name: 'm', url: 'https://mcp.example', authorization_token: 'TOKEN' },
  ];
  const claude = fakeClaude([reply(note('a')), reply('Ok.'), reply('Again.')]);
  const first = await host.run(
    claude.client.beta,
    { ...ask(), mcp_servers },
    { context: 'CONTEXT' },
  );
  const second = await host.resume(claude.client.beta, first.state, {
    message: 'More',
    params: { mcp_servers },
  });
  expect(claude.requests.map((request: any) => request.mcp_servers)).toEqual([
    mcp_servers,
    mcp_servers,
    mcp_servers,
  ]);
  expect(JSON.stringify([first.state, second.state])).not.toMatch(/TOKEN|CONTEXT/);
});

test.each([
  [{ compaction: {} }, /"compaction".*rewrites the history/],
  [{ fallbacks: [] }, /"fallbacks".*rewrites the history/],
  [{ tools: shop().host.tools() }, /repeats "note"/],
  [{ messages: undefined }, /needs the SDK's params/],
])('params %# are refused before any request', async (extra, message) => {
  const claude = fakeClaude([]);
  await expect(shop().host.run(claude.client, { ...ask(), ...extra } as never)).rejects.toThrow(
    message,
  );
  expect(claude.requests).toEqual([]);
});

describe('RunError', () => {
  test("the SDK's own retries are the only ones", async () => {
    const claude = fakeClaude([apiError(429), apiError(529), reply('Ok.')]);
    expect((await shop().host.run(claude.client, ask())).text).toBe('Ok.');
  });

  test('an API failure keeps what tools did, and a retry does not repeat it', async () => {
    const { host, ran } = shop();
    const claude = fakeClaude([
      reply(note('a')),
      apiError(529),
      apiError(529),
      apiError(529),
      reply('Ok.'),
    ]);
    const error = await rejection(host.run(claude.client, ask('PRIVATE')));
    expect(error).toBeInstanceOf(RunError);
    expect([error.cause.status, lastResults(error)]).toEqual([529, ['noted a']]);
    expect(JSON.stringify(error)).not.toContain('PRIVATE');
    expect((await host.resume(claude.client, stored(error.state))).text).toBe('Ok.');
    expect(ran).toEqual(['note a']);
  });

  test('an abort during tools answers every call, and the chat goes on', async () => {
    const { host, ran } = shop({ concurrency: 1 });
    const controller = new AbortController();
    const claude = fakeClaude([reply(note('a'), toolUse('hang'), note('b')), reply('Stopped.')]);
    const onEvent = (event: any) => event.message === 'hanging' && controller.abort('user left');
    const error = await rejection(
      host.run(claude.client, ask(), { signal: controller.signal, onEvent }),
    );
    expect(error.cause).toBe('user left');
    expect(lastResults(error)).toEqual([
      'noted a',
      expect.stringContaining('may have taken effect'),
      expect.stringContaining('did not run'),
    ]);
    await host.resume(claude.client, stored(error.state), { message: 'Never mind' });
    expect(unmarked(claude.requests[1]!.messages)).toEqual([
      ...error.messages,
      { role: 'user', content: 'Never mind' },
    ]);
    expect(ran).toEqual(['note a', 'hang']);
  });

  test('an abort ends a request that hangs', async () => {
    const controller = new AbortController();
    const claude = fakeClaude([() => (controller.abort(), new Promise(() => undefined))]);
    const error = await rejection(
      shop().host.run(claude.client, ask(), { signal: controller.signal }),
    );
    expect([error.name, error.messages]).toEqual(['RunError', ask().messages]);
  });
});

describe('a listener', () => {
  function listening() {
    const events: RunEvent[] = [];
    return { events, onEvent: (event: RunEvent) => events.push(event) };
  }

  test('hears the same from run as from Conversations', async () => {
    const script = [reply('Noting.', note('a', 'c1')), reply('Done.')];
    const { messages, ...params } = { ...ask(), stream: true };
    const [ofRun, ofChat] = [listening(), listening()];
    await shop().host.run(
      fakeClaude(script).client,
      { ...params, messages },
      { onEvent: ofRun.onEvent },
    );
    const chat = new Conversations(shop().host, fakeClaude(script).client, {
      store: memoryStore(),
      params,
    });
    await chat.send('a', 'Hello', { onEvent: ofChat.onEvent });
    expect(ofRun.events).toEqual(ofChat.events);
    expect(ofRun.events.at(-1)).toEqual({ type: 'turn_end', status: 'done', text: 'Done.' });
  });

  test('hears turn_end after the last state, and never with an earlier answer', async () => {
    const { host } = shop();
    const { client } = fakeClaude([reply('Hi.')]);
    const order: string[] = [];
    const { state } = await host.run(client, ask(), {
      onEvent: ({ type }) => order.push(type),
      onState: () => order.push('state'),
    });
    expect(order.slice(-2)).toEqual(['state', 'turn_end']);

    const { events, onEvent } = listening();
    expect((await host.resume(client, state, { onEvent })).text).toBe('Hi.');
    await host.resume(client, state, { onEvent, message: 'More', maxTotalTokens: 1 });
    expect(events).toEqual([
      { type: 'turn_end', status: 'done', text: '' },
      { type: 'turn_end', status: 'stopped', reason: 'token_limit', text: '' },
    ]);
  });

  test('hears no end of a run that rejects', async () => {
    const { events, onEvent } = listening();
    await rejection(shop().host.run(fakeClaude([apiError(400)]).client, ask(), { onEvent }));
    expect(events).toEqual([{ type: 'request_start' }]);
  });
});
