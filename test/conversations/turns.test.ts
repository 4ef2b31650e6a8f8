import { Conversations, memoryStore, Param, RunError, ToolHost } from 'toolhost';
import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, DeskTools, params, resultsIn, saidIn, scripted } from './stores/desk';
import { ended, pass, useFakeClock } from './stores/faults';

test('the first message creates a conversation, and any process goes on with it', async () => {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  expect(await one.chat.get('c')).toBeUndefined();

  const first = await one.chat.send('c', 'pay A');
  expect(first).toMatchObject({ status: 'done', text: 'Noted.', calls: [{ outcome: 'ok' }] });
  const second = await other.chat.send('c', 'Thanks.');
  await other.chat.send('d', 'Another chat.');

  expect(saidIn(other.claude.requests[0]!.messages)).toEqual(['pay A', 'Thanks.']);
  expect(await one.chat.get('c')).toEqual({
    busy: false,
    messages: second.messages,
    pending: [],
    running: [],
    finished: [],
    messageIds: [expect.any(String), expect.any(String)],
    turns: [0, 4].map((index) => ({ id: expect.any(String), index })),
    hasMore: false,
    usage: expect.objectContaining({
      output_tokens: first.usage.output_tokens + second.usage.output_tokens,
    }),
  });
  expect(saidIn(await one.messagesOf('d'))).toEqual(['Another chat.']);
});

test("the user's message is stored before the first request", async () => {
  let seen: unknown;
  const { chat } = scripted([async () => ((seen = await chat.get('c')), reply('Hello.'))]);
  await chat.send('c', 'Hi.');
  expect(seen).toMatchObject({ busy: true, messages: [{ role: 'user', content: 'Hi.' }] });
});

test('each message is written once', async () => {
  const store = memoryStore();
  const { chat } = desk(store);
  for (const text of ['First words.', 'pay A', 'Last words.']) await chat.send('c', text);
  const written = (await store.read('c', { after: -1 })).records.map(({ text }) => text).join('');
  const times = (text: string) => written.split(text).length - 1;
  expect(['First words.', 'Paid A', 'Noted.'].map(times)).toEqual([1, 1, 3]);
});

describe('a messageId that was seen before', () => {
  test('is not sent again, at once or later, by any process', async () => {
    const store = memoryStore();
    const [one, other] = [desk(store), desk(store)];
    const send = ({ chat }: typeof one) => chat.send('c', 'pay A', { messageId: 'm1' });
    const results = [...(await Promise.all([one, one, other].map(send))), await send(other)];
    expect(results.map(({ text }) => text)).toEqual(Array(4).fill('Noted.'));
    expect([...one.tools.ran, ...other.tools.ran]).toEqual(['pay A']);
    expect(one.claude.requests.length + other.claude.requests.length).toBe(2);
  });

  test('finishes a turn that failed, and runs no call again', async () => {
    const { chat, tools, messagesOf } = scripted([
      reply(toolUse('pay', { order: 'A' })),
      apiError(401),
      reply('It is paid.'),
    ]);
    const send = () => chat.send('c', 'Pay A.', { messageId: 'm1' });
    expect(await rejection(send())).toBeInstanceOf(RunError);
    expect((await send()).text).toBe('It is paid.');
    expect(tools.ran).toEqual(['pay A']);
    expect(saidIn(await messagesOf('c'))).toEqual(['Pay A.']);
  });

  test('is new in another conversation', async () => {
    const { chat, tools } = desk(memoryStore());
    for (const id of ['c', 'd']) await chat.send(id, `pay ${id}`, { messageId: 'm1' });
    expect(tools.ran).toEqual(['pay c', 'pay d']);
  });
});

describe('while a payment is under way', () => {
  useFakeClock();

  async function paying() {
    const store = memoryStore();
    const [here, elsewhere] = [desk(store), desk(store)];
    const finish = here.tools.hold();
    const controller = new AbortController();
    const first = here.chat.send('c', 'pay A', { signal: controller.signal });
    await pass(100);
    return { here, elsewhere, finish, first, controller };
  }

  describe.each(['here', 'elsewhere'] as const)('a message that is sent %s', (where) => {
    test('waits, for longer than a lease, and Claude is told the real outcome', async () => {
      const { finish, first, [where]: sender } = await paying();
      const second = sender.chat.send('c', 'Hello?');
      await pass(50_000, 2000);
      expect((await sender.chat.get('c'))!.busy).toBe(true);
      finish();
      await ended(Promise.all([first, second]));
      const { messages } = sender.claude.requests.at(-1)!;
      expect([saidIn(messages), resultsIn(messages)]).toEqual([['pay A', 'Hello?'], ['Paid A']]);
    });

    test.each([
      [{ whenBusy: 'reject' as const }, 'BUSY'],
      [{ context: 'bob' }, 'NOT_OWNER'],
      [{ context: 'bob', whenBusy: 'reject' as const }, 'NOT_OWNER'],
    ])('with %j gets %s at once', async (options, code) => {
      const { finish, first, [where]: sender } = await paying();
      const error = await ended(rejection(sender.chat.send('c', 'Hello?', options)));
      expect(error).toMatchObject({ name: 'ResumeError', code });
      finish();
      await ended(first);
      expect(saidIn(await sender.messagesOf('c'))).toEqual(['pay A']);
    });

    test('can give up, and then is not stored and holds up no other', async () => {
      const { finish, first, [where]: sender } = await paying();
      const impatient = new AbortController();
      const second = rejection(sender.chat.send('c', 'Hello?', { signal: impatient.signal }));
      const third = sender.chat.send('c', 'Anyone?');
      await pass(100);
      impatient.abort('Too slow.');
      expect(await ended(second)).toBe('Too slow.');
      finish();
      await ended(Promise.all([first, third]));
      expect(saidIn(await sender.messagesOf('c'))).toEqual(['pay A', 'Anyone?']);
    });
  });

  test("one process's messages keep their order, and other conversations do not wait", async () => {
    const { here, finish, first } = await paying();
    const texts = ['One.', 'Two.', 'Three.'];
    const later = texts.map((text) => here.chat.send('c', text));
    expect((await ended(here.chat.send('d', 'Hi.'))).status).toBe('done');
    finish();
    await ended(Promise.all([first, ...later]));
    expect(saidIn(await here.messagesOf('c'))).toEqual(['pay A', ...texts]);
  });

  test('an abort ends the turn, and the next one does not pay again', async () => {
    const { here, first, controller } = await paying();
    controller.abort();
    expect(await ended(rejection(first))).toBeInstanceOf(RunError);
    await ended(here.chat.send('c', 'Hello?', { whenBusy: 'reject' }));
    expect(resultsIn(await here.messagesOf('c'))).toEqual([expect.stringContaining('may have')]);
    expect(here.tools.ran).toEqual(['pay A']);
  });

  test('close takes no more turns, and waits for those that it has', async () => {
    const { here, finish, first } = await paying();
    const second = here.chat.send('c', 'Hello?');
    const closed = jest.fn();
    const closing = here.chat.close().then(closed);
    expect(await rejection(here.chat.send('d', 'Hi.'))).toMatchObject({ code: 'CLOSED' });
    await pass(1000);
    expect(closed).not.toHaveBeenCalled();
    finish();
    await ended(Promise.all([closing, first, second]));
    expect(await here.chat.get('c')).toMatchObject({ busy: false, messages: { length: 6 } });
    expect(jest.getTimerCount()).toBe(0);
  });

  test('delete waits for the turn', async () => {
    const { elsewhere, finish, first } = await paying();
    const deleted = elsewhere.chat.delete('c');
    await pass(1000);
    finish();
    expect((await ended(first)).status).toBe('done');
    await ended(deleted);
    expect(await elsewhere.chat.get('c')).toBeUndefined();
  });
});

describe('ownership', () => {
  test('another user can do nothing to a conversation', async () => {
    const { chat, tools } = desk(memoryStore());
    const { running } = await chat.send('c', 'ship A');
    const { pending } = await chat.send('c', 'refund B');
    const before = await chat.get('c');
    const bob = { context: 'bob' };
    for (const attempt of [
      () => chat.send('c', 'Hi.', bob),
      () => chat.decide('c', { [pending[0]!.id]: true }, bob),
      () => chat.complete('c', running[0]!.id, 'Lost.', bob),
      () => chat.get('c', bob),
      () => chat.delete('c', bob),
    ])
      expect(await rejection(attempt())).toMatchObject({ code: 'NOT_OWNER' });
    expect(await chat.get('c')).toEqual(before);
    expect(tools.ran).toEqual(['ship A']);
  });

  test('of two users who begin with one id at once, one owns it', async () => {
    const store = memoryStore();
    const results = await Promise.allSettled(
      ['ann', 'bob'].map((context) => desk(store).chat.send('c', `I am ${context}.`, { context })),
    );
    expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'NOT_OWNER' } }]);
    expect(saidIn(await desk(store).messagesOf('c'))).toEqual(['I am ann.']);
  });

  test('a context that names nobody creates nothing', async () => {
    const { chat } = desk(memoryStore());
    await expect(chat.send('c', 'Hi.', { context: '' })).rejects.toThrow('names the owner');
    expect(await chat.get('c')).toBeUndefined();
  });

  test('after a delete, the id is free and nothing is remembered', async () => {
    const { chat } = desk(memoryStore());
    const first = await chat.send('c', 'refund A', { messageId: 'm1' });
    await chat.delete('c');
    await chat.delete('c');
    expect([await chat.get('c'), await chat.pending()]).toEqual([undefined, []]);
    const second = await chat.send('c', 'Hi.', { context: 'bob', messageId: 'm1' });
    expect(saidIn(second.messages)).toEqual(['Hi.']);
    expect(second.state.id).not.toBe(first.state.id);
  });
});

describe('params', () => {
  test('as a function are asked once a turn, and each turn takes the new ones', async () => {
    const ask = jest
      .fn()
      .mockResolvedValueOnce({ ...params, system: 'Monday.', metadata: { user_id: 'u1' } })
      .mockResolvedValueOnce({ ...params, system: 'Tuesday.', model: 'claude-opus-5-6' })
      .mockResolvedValueOnce(params);
    const { chat, claude } = desk(memoryStore(), { params: ask, cache: false });
    for (const text of ['pay A', 'Hi.', 'Bye.']) await chat.send('c', text, { context: 'ann' });
    expect(ask.mock.calls).toEqual([['ann'], ['ann'], ['ann']]);
    expect(claude.requests.map(({ model, system, metadata }) => [model, system, metadata])).toEqual(
      [
        [params.model, 'Monday.', { user_id: 'u1' }],
        [params.model, 'Monday.', { user_id: 'u1' }],
        ['claude-opus-5-6', 'Tuesday.', undefined],
        [params.model, undefined, undefined],
      ],
    );
  });

  test('that throw leave the conversation as it was, and free', async () => {
    const ask = jest.fn().mockRejectedValueOnce(new Error('No prompt.')).mockReturnValue(params);
    const { chat } = desk(memoryStore(), { params: ask });
    await expect(chat.send('c', 'Hi.')).rejects.toThrow('No prompt.');
    const { messages } = await chat.send('c', 'Again.', { whenBusy: 'reject' });
    expect(saidIn(messages)).toEqual(['Again.']);
  });

  test('force a tool for the first request after each message only', async () => {
    const forced = { ...params, model: 'claude-sonnet-4-8', tool_choice: { type: 'any' as const } };
    const { chat, claude } = desk(memoryStore(), { params: forced });
    const { pending } = await chat.send('c', 'refund A');
    await chat.decide('c', { [pending[0]!.id]: true });
    await chat.send('c', 'pay B');
    const choices = claude.requests.map(({ tool_choice: choice }) => choice?.type);
    expect(choices).toEqual(['any', 'auto', 'any', 'auto']);
  });
});

describe('long conversations', () => {
  test('cache by default, and store no marks', async () => {
    const { chat, claude, messagesOf } = desk(memoryStore());
    await chat.send('c', 'Hi.');
    expect(JSON.stringify(claude.requests)).toContain('cache_control');
    expect(JSON.stringify(await messagesOf('c'))).not.toContain('cache_control');
  });

  test('get gives the whole transcript, without the summaries that Claude goes on from', async () => {
    const { chat, claude, messagesOf } = desk(memoryStore(), { compact: { atTokens: 1 } });
    const { running } = await chat.send('c', 'ship A', { messageId: 'm1' });
    for (const text of ['pay B', 'Hi.']) await chat.send('c', text);
    await chat.complete('c', running[0]!.id, 'Shipped A');
    await chat.send('c', 'ship A', { messageId: 'm1' });

    expect(saidIn(claude.requests.at(-1)!.messages)[0]).toContain('They have chatted.');
    const messages = await messagesOf('c');
    expect(saidIn(messages)).toEqual(['ship A', 'pay B', 'Hi.']);
    expect(resultsIn(messages)).toEqual(['Paid B', 'Shipped A']);
  });

  test('past maxTotalTokens, a message does not get the last answer as its own', async () => {
    const { chat, claude } = desk(memoryStore(), { maxTotalTokens: 1 });
    await chat.send('c', 'Hi.');
    const result = await chat.send('c', 'Hi again.');
    expect(result).toMatchObject({ status: 'stopped', reason: 'token_limit', text: '' });
    expect(claude.requests).toHaveLength(1);
  });

  test('output is checked in each turn', async () => {
    class Answer {
      @Param() total!: number;
    }
    const script = [reply('{"total":1}'), reply('Two.'), reply('{"total":2}')];
    const { chat } = scripted(script, { output: Answer });
    expect((await chat.send('c', 'How many?')).output).toEqual({ total: 1 });
    expect((await chat.send('c', 'And now?')).output).toEqual({ total: 2 });
  });
});

describe('a mistake is named, and stores nothing', () => {
  const { client } = fakeClaude([]);
  const host = new ToolHost([new DeskTools()]);

  test.each<[any[], string]>([
    [[client, host, { params }], 'must be a ToolHost'],
    [[host, {}, { params }], "the SDK's client"],
    [[host, client], 'needs params'],
    [[host, client, { params, store: memoryStore }], 'memoryStore()'],
    [[host, client, { params, leaseMs: 0 }], 'above 0'],
    [[host, client, { params, model: 'x' }], 'model'],
  ])('in the constructor: %#', (args, message) => {
    expect(() => Reflect.construct(Conversations, args)).toThrow(message);
  });

  test.each<[string, any[], string]>([
    ['send', ['Hi.'], 'an id and then a message'],
    ['send', [7, 'Hi.'], "A conversation's id must be"],
    ['send', ['c'.repeat(201), 'Hi.'], '1 to 200 characters'],
    ['send', ['c', ' \n'], 'blank'],
    ['send', ['c', null], 'A message is a string'],
    ['send', ['c', 'Hi.', { whenBusy: 'queue' }], "'wait' or 'reject'"],
    ['send', ['c', 'Hi.', { messageID: 'm1' }], 'messageID'],
    ['decide', ['c', { toolu_1: true }], 'There is no conversation'],
    ['complete', ['c', 'toolu_1', 'Done.'], 'There is no conversation'],
    ['complete', ['c', undefined, 'Done.'], "A call's id is text"],
    ['pending', [{ limit: 0 }], 'limit'],
    ['pending', [{ after: 'toolu_1' }], 'the last item of the previous page'],
  ])('in %s: %#', async (method, args, message) => {
    const chat: any = new Conversations(host, client, { params, store: memoryStore() });
    await expect(chat[method](...args)).rejects.toThrow(message);
    expect(await chat.get('c')).toBeUndefined();
  });
});
