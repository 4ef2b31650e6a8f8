import { Tool, ToolHost } from 'toolhost';
import { apiError, callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored, unmarked } from '../../support/conversation';
import { shop } from '../support';
import { lines, office, report, RUNNING, startExport, wait } from './support';

const WAIT_TOOL = { type: 'wait_20261101', name: 'wait' };
/** A script entry that does something, a little after it has replied. */
const then = (message: any, action: () => unknown) => () => (setTimeout(action, 5), message);

afterEach(() => jest.useRealTimers());

test('Claude goes on, and run returns only after the result has followed under the same id', async () => {
  const { host, finish } = office();
  const events: string[] = [];
  const claude = fakeClaude([
    reply(report()),
    then(reply('Working.'), finish),
    reply('Here it is.'),
  ]);
  const result = await host.run(claude.client, ask(), { onEvent: ({ type }) => events.push(type) });
  expect(lines(result.messages).slice(1)).toEqual([
    'b1 report',
    `b1 … ${RUNNING}`,
    'assistant: Working.',
    'b1 = the report',
    'assistant: Here it is.',
  ]);
  expect(result).toMatchObject({
    status: 'done',
    running: [],
    calls: [{ id: 'b1', outcome: 'ok' }],
    state: { version: 3 },
  });
  const block = (...inside: string[]) => ['request_start', 'block_start', ...inside, 'block_stop'];
  expect(events).toEqual([
    ...block(),
    'message',
    'tool_call',
    'tool_running',
    ...block('text'),
    'message',
    'tool_result',
    ...block('text'),
    'message',
    'turn_end',
  ]);
  expect(unmarked(claude.requests[0]!.tools).at(-1)).toEqual(WAIT_TOOL);
});

test('a method that ends at once, or whose input is invalid, is answered like any other', async () => {
  const calls = reply(toolUse('count', { to: 3 }, 'c1'), toolUse('count', {}, 'c2'));
  const result = await office().host.run(fakeClaude([calls, reply('Ok.')]).client, ask());
  expect(lines(result.messages).slice(3)).toEqual([
    'c1 = 3',
    expect.stringMatching(/^c2 = Error: Invalid/),
    'assistant: Ok.',
  ]);
});

test('the latest progress goes with a request that is made anyway, after its own results', async () => {
  const { host, jobs, finish } = office();
  const progress = () => {
    for (const note of ['10%', '40%']) jobs.get('b1')!.ctx.progress(note);
    return reply(toolUse('mail', {}, 'm1'));
  };
  const script = [
    reply(report()),
    progress,
    reply(toolUse('mail', {}, 'm2')),
    () => (finish(''), reply(toolUse('mail', {}, 'm3'))),
    reply('Ok.'),
  ];
  const { messages } = await host.run(fakeClaude(script).client, ask());
  expect(lines(messages).slice(3)).toEqual([
    'm1 mail',
    'm1 = mailed',
    'b1 … 40%',
    'm2 mail',
    'm2 = mailed',
    'm3 mail',
    'm3 = mailed',
    expect.stringMatching(/^b1 = \S/),
    'assistant: Ok.',
  ]);
});

test('a failure is a late error result, even after a reply with no content', async () => {
  const { host, jobs } = office();
  const fail = () => jobs.get('b1')!.reject(new Error('Disk is full'));
  const { messages } = await host.run(
    fakeClaude([reply(report()), then(reply(), fail), reply('Sorry.')]).client,
    ask(),
  );
  expect(lines(messages).slice(3)).toEqual([
    'assistant: (no reply)',
    'b1 = Error: Disk is full',
    'assistant: Sorry.',
  ]);
});

test('a new call with the id of an open one gets another id', async () => {
  const { host, finish } = office();
  const script = [
    reply(report()),
    reply(toolUse('mail', {}, 'b1')),
    then(reply('Wait.'), finish),
    reply('Ok.'),
  ];
  const { messages } = await host.run(fakeClaude(script).client, ask());
  expect(lines(messages).slice(3, 7)).toEqual([
    'b1_1 mail',
    'b1_1 = mailed',
    'assistant: Wait.',
    'b1 = the report',
  ]);
});

describe('wait', () => {
  test('is answered beside the first result that is ready', async () => {
    const { host, finish } = office();
    const script = [
      reply(report(), report('b2')),
      then(reply(wait()), finish),
      then(reply(wait({}, 'w2')), () => finish('two', 'b2')),
      reply('Ok.'),
    ];
    const result = await host.run(fakeClaude(script).client, ask());
    expect(lines(result.messages).slice(5, -1)).toEqual([
      'w1 wait',
      'w1 = A result is ready.',
      'b1 = the report',
      'w2 wait',
      'w2 = A result is ready.',
      'b2 = two',
    ]);
    expect(result.calls.map(({ id }) => id)).toEqual(['b1', 'b2']);
  });

  test('with nothing running is answered at once', async () => {
    const { messages } = await office().host.run(
      fakeClaude([reply(wait()), reply('Ok.')]).client,
      ask(),
    );
    expect(lines(messages)[2]).toBe('w1 = No call is running, so there is nothing to wait for.');
  });

  test.each([
    [{ timeout_seconds: 0.01 }, []],
    [{ timeout_seconds: '0' }, []],
    [{ timeout_seconds: 600 }, [{ ...WAIT_TOOL, max_wait_seconds: 0.01 }]],
  ])('%j ends when its time is up', async (input, tools: any) => {
    const { host, finish } = office();
    const script = [
      reply(report()),
      reply(wait(input)),
      then(reply('Not yet.'), finish),
      reply('Ok.'),
    ];
    const { messages } = await host.run(
      fakeClaude(script).client,
      { ...ask(), tools },
      { refresh: true },
    );
    expect(lines(messages)[4]).toBe('w1 = The wait timed out. The calls are still running.');
  });

  test('is an ordinary name where there are no async tools', async () => {
    const { calls } = await shop().host.run(
      fakeClaude([reply(wait()), reply('Ok.')]).client,
      ask(),
    );
    expect(calls[0]!.outcome).toBe('unknown_tool');
  });
});

describe('a run that ends early still waits for its methods, and keeps their results', () => {
  test.each<[string, any, object, RegExp]>([
    ['an API error', apiError(401), {}, /^b1 = the report$/],
    ['maxTurns', reply(toolUse('mail')), { maxTurns: 2 }, /^b1 = the report$/],
    // The refused turn is left out, so its call's result comes as text.
    [
      'a refusal',
      { ...reply(), stop_reason: 'refusal' },
      {},
      /result of your earlier call b1[^]*\nthe report\n/,
    ],
  ])('%s', async (_, second, options, told) => {
    const { host, finish, ran } = office();
    const { client } = fakeClaude([reply(report()), then(second, finish)]);
    const { state } = await host.run(client, ask(), options).catch((error) => error);
    const result = await host.resume(
      fakeClaude([reply('Ok.'), reply('Got it.')]).client,
      stored(state),
      { message: 'Well?' },
    );
    expect(lines(result.messages)).toContainEqual(expect.stringMatching(told));
    expect(ran.filter((name) => name === 'report')).toHaveLength(1);
  });

  test('an abort ends them', async () => {
    const { host, jobs } = office();
    const controller = new AbortController();
    const { client } = fakeClaude([reply(report()), then(reply(wait()), () => controller.abort())]);
    const error = await rejection(host.run(client, ask(), { signal: controller.signal }));
    expect([jobs.get('b1')!.ctx.signal.aborted, error.calls]).toMatchObject([
      true,
      [{ outcome: 'aborted' }],
    ]);
    const { messages } = await host.resume(fakeClaude([reply('Ok.')]).client, error.state);
    expect(lines(messages).slice(4, 6)).toEqual([
      'w1 = A result is ready.',
      expect.stringMatching(/^b1 = Error: .*aborted/),
    ]);
  });
});

test('a method whose process died is reported as unknown, and not run again', async () => {
  const first = office();
  let last: any;
  let abandoned: unknown;
  await new Promise((crash) => {
    const working = then(reply('Working.'), () => crash(null));
    const { client } = fakeClaude([reply(report()), working, reply('Done.')]);
    abandoned = first.host.run(client, ask(), {
      onState: (state) => (last ??= state.messages.length > 3 ? state : undefined),
    });
  });
  // What the run did after it stored that state is lost.
  first.finish();
  await abandoned;
  const onCall = jest.fn();
  const { host, ran } = office({ onCall });
  const result = await host.resume(fakeClaude([reply('It failed.')]).client, last);
  expect([lines(result.messages)[4], ran]).toEqual([
    expect.stringMatching(/^b1 = .*outcome unknown/),
    [],
  ]);
  expect(onCall.mock.calls).toMatchObject([
    [{ id: 'b1', outcome: 'unknown', conversationId: last.id }],
  ]);
});

test("the default timeout is an hour, whatever the host's", async () => {
  jest.useFakeTimers();
  const answers: unknown[] = [];
  void callTool(office({ timeoutMs: 10 }).host, 'report').then(({ content }) =>
    answers.push(content),
  );
  await jest.advanceTimersByTimeAsync(3_599_000);
  expect(answers).toEqual([]);
  await jest.advanceTimersByTimeAsync(1000);
  expect(answers).toEqual([expect.stringContaining('timed out after 3600000 ms')]);
});

describe('where a call cannot stay open, the method runs to its end', () => {
  test('outside a run', async () => {
    const { host } = office();
    expect(host.tools().map(({ name }) => name)).not.toContain('wait');
    expect(lines([await host.respond(reply(startExport()))])).toEqual(['e1 = Started job e1.']);
  });

  test('in a conversation that began without the wait tool, and is not refreshed', async () => {
    const { state } = await shop().host.run(fakeClaude([reply('Hi.')]).client, ask());
    const { client } = fakeClaude([reply(toolUse('count', { to: 3 }, 'c1')), reply('Ok.')]);
    const { messages } = await office().host.resume(client, state, {
      message: 'Count',
      refresh: false,
    });
    expect(lines(messages)[4]).toBe('c1 = 3');
  });

  test('for a call from code', async () => {
    const server = { type: 'server_tool_use', id: 'srv', name: 'code_execution', input: {} };
    const call = {
      ...toolUse('count', { to: 3 }),
      caller: { type: 'code_execution_20260120', tool_id: 'srv' },
    };
    const first: any = { ...reply(server, call), container: { id: 'box' } };
    const result = await office().host.run(fakeClaude([first, reply('Ok.')]).client, ask());
    expect([result.running, result.calls[0]!.outcome]).toEqual([[], 'ok']);
  });
});

test.each([
  [{ name: 'wait', background: true }, 'need the name "wait"'],
  [{ background: true, sequential: true }, 'cannot be sequential'],
  [{ background: true, endsRun: true }, 'cannot be endsRun'],
])('%j is a definition error', (options, message) => {
  class Tools {
    @Tool({ description: 'A tool.', ...options }) act() {}
  }
  expect(() => new ToolHost([Tools])).toThrow(message);
});
