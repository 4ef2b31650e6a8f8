import { Conversations, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { RunEvent } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection, sleep } from '../support/conversation';
import { blocksIn, desk, params, resultsIn, saidIn } from './stores/desk';
import { ended, pass, through, unreliable, useFakeClock } from './stores/faults';
import { slowClaude } from './stores/slow-claude';

const CANCELLED = { status: 'stopped', reason: 'cancelled' };
const MAY_TAKE_EFFECT = expect.stringContaining('may have taken effect');

useFakeClock();

describe.each([
  ['its own process', true],
  ['another process', false],
])('a stop from %s', (_, isLocal) => {
  function processes(options = {}, settings = {}) {
    const store = memoryStore();
    const one = desk(store, options, settings);
    const { chat } = isLocal ? one : desk(store);
    return { ...one, store, stopper: chat, stop: () => ended(chat.stop('c')) };
  }

  test('keeps the text so far, and the chat goes on', async () => {
    const store = memoryStore();
    const claude = slowClaude([
      reply('One two three four five six seven eight nine ten.'),
      reply('Fine.'),
    ]);
    const host = new ToolHost([], { principal: () => 'ann' });
    const chat = new Conversations(host, claude.client, { params, store });
    const events: RunEvent[] = [];
    const turn = chat.send('c', 'Count.', { onEvent: (event) => events.push(event) });
    while (!events.some(({ type }) => type === 'text')) await pass(100);
    await ended((isLocal ? chat : desk(store).chat).stop('c'));

    const heard = events.map((event) => (event.type === 'text' ? event.text : '')).join('');
    expect(heard).toMatch(/^One/);
    expect(heard).not.toContain('ten');
    expect(await turn).toMatchObject({ ...CANCELLED, text: heard });
    expect(events.filter(({ type }) => type === 'turn_end')).toMatchObject([
      { ...CANCELLED, text: heard },
    ]);
    expect(await chat.get('c')).toMatchObject({
      busy: false,
      turns: [CANCELLED],
      messages: [{ content: 'Count.' }, { role: 'assistant', content: [{ text: heard }] }],
    });
    expect((await ended(chat.send('c', 'Enough.'))).text).toBe('Fine.');
    expect(saidIn(claude.requests[1]!.messages)).toEqual([
      'Count.',
      expect.stringContaining('The user stopped'),
      'Enough.',
    ]);
    await pass(1000);
    expect(jest.getTimerCount()).toBe(0);
  });

  test('starts no more of ten mails, and Claude is told of each', async () => {
    const sent: number[] = [];
    class Mail {
      @Tool({ description: 'Sends a mail.', sequential: true })
      async mail(@Param('n') n: number) {
        sent.push(n);
        await sleep(3000);
        return `Sent ${n}`;
      }
    }
    const calls = Array.from({ length: 10 }, (__, n) => toolUse('mail', { n }));
    const claude = fakeClaude([reply(...calls), reply('Right.')]);
    const store = memoryStore();
    const host = new ToolHost([new Mail()], { principal: () => 'ann' });
    const chat = new Conversations(host, claude.client, { params, store });
    const turn = chat.send('c', 'Mail them.');
    await pass(4000);
    await ended((isLocal ? chat : desk(store).chat).stop('c'));
    expect(await turn).toMatchObject({ ...CANCELLED, calls: { length: 10 } });
    await pass(10_000, 500);
    expect([sent, claude.requests.length]).toEqual([[0, 1], 1]);

    await ended(chat.send('c', 'What was sent?'));
    const { messages } = claude.requests[1]!;
    expect(resultsIn(messages)).toEqual([
      'Sent 0',
      MAY_TAKE_EFFECT,
      ...Array(8).fill(expect.stringContaining('did not run')),
    ]);
    expect(saidIn(messages)).toContainEqual(expect.stringContaining('Sent 1'));
  });

  test("aborts the last turn's background method, and leaves an earlier turn's alone", async () => {
    const { chat, tools, claude, stop } = processes();
    const finish = tools.hold();
    await ended(chat.send('c', 'report A'));
    const first = tools.lastReport!.signal;
    await ended(chat.send('c', 'report B'));
    const begun = Date.now();
    await stop();
    await pass(1000);
    expect([first.aborted, tools.lastReport!.signal.aborted]).toEqual([false, true]);
    expect(Date.now() - begun).toBeLessThan(2000);
    expect(await chat.get('c')).toMatchObject({
      running: [{ input: { order: 'A' } }],
      turns: [{}, CANCELLED],
    });

    const asked = claude.requests.length;
    finish();
    await pass(5000);
    expect(claude.requests).toHaveLength(asked);
    await ended(chat.send('c', 'Well?'));
    const { messages } = claude.requests.at(-1)!;
    expect(resultsIn(messages)).toEqual(['Reported A', MAY_TAKE_EFFECT]);
    expect(saidIn(messages)).toContainEqual(expect.stringContaining('Reported B'));
    await ended(chat.close());
    expect(jest.getTimerCount()).toBe(0);
  });

  test.each(['pay', 'report'])('ends a call of %s that a shutdown waits for', async (name) => {
    const { chat, tools, claude, stopper, stop } = processes();
    const finish = tools.hold();
    const turn = chat.send('c', `${name} A`);
    await pass(100);
    const asked = claude.requests.length;
    const closed = Promise.all([chat.close(), stopper.close()]);

    await stop();
    await pass(1000);
    expect(tools.lastReport?.signal.aborted).not.toBe(false);
    finish();
    await ended(Promise.all([turn, closed]));

    expect(await chat.get('c')).toMatchObject({ busy: false, running: [], turns: [CANCELLED] });
    expect([tools.ran, claude.requests.length]).toEqual([[`${name} A`], asked]);
  });

  test('declines a pending call during a shutdown', async () => {
    const { chat, stopper, stop } = processes();
    await ended(chat.send('c', 'refund A'));
    await ended(stopper.close());
    await stop();
    expect(await chat.get('c')).toMatchObject({ pending: [], turns: [CANCELLED] });
  });

  test("declines the turn's pending call, and a decision on an earlier one goes on", async () => {
    const { chat, tools, messagesOf, stop } = processes();
    const [earlier] = (await ended(chat.send('c', 'refund A'))).pending;
    const [, own] = (await ended(chat.send('c', 'refund B'))).pending;
    await stop();
    expect(await chat.pending()).toMatchObject([{ id: earlier!.id }]);
    expect(await ended(rejection(chat.decide('c', { [own!.id]: true })))).toMatchObject({
      code: 'NO_SUCH_CALL',
    });
    expect(await ended(chat.decide('c', { [earlier!.id]: true }))).toMatchObject({
      status: 'done',
    });
    expect(tools.ran).toEqual(['refund A']);
    expect(resultsIn(await messagesOf('c'))).toEqual([
      expect.stringContaining('not approved'),
      'Refunded A',
    ]);
  });

  test('stops a first message that is not stored yet', async () => {
    const { chat, tools, stop } = processes({ params: () => sleep(1500).then(() => params) });
    tools.hold();
    const turn = chat.send('c', 'pay A');
    await stop();
    expect(await ended(turn)).toMatchObject({ ...CANCELLED, message: { role: 'assistant' } });
    expect(saidIn((await chat.get('c'))!.messages)).toEqual(['pay A']);
  });

  test('does not reach a message that waits behind the turn', async () => {
    const { chat, tools, stop } = processes();
    tools.hold();
    const turns = Promise.all([chat.send('c', 'pay A'), chat.send('c', 'Hello?')]);
    await pass(500);
    await stop();
    expect(await ended(turns)).toMatchObject([CANCELLED, { status: 'done', text: 'Noted.' }]);
  });

  test("ends Claude's wait, and neither a result nor a repeated message starts a turn", async () => {
    const { chat, claude, stop } = processes();
    const [shipment] = (await ended(chat.send('c', 'ship A'))).running;
    await ended(chat.send('c', 'wait 5', { messageId: 'm' }));
    await stop();
    const asked = claude.requests.length;
    await pass(10_000, 500);
    expect(await ended(chat.complete('c', shipment!.id, 'Arrived.'))).toMatchObject(CANCELLED);
    expect(await ended(chat.send('c', 'wait 5', { messageId: 'm' }))).toMatchObject(CANCELLED);
    expect(claude.requests).toHaveLength(asked);
    await ended(chat.send('c', 'Well?'));
    expect(resultsIn(claude.requests.at(-1)!.messages)).toEqual(['Arrived.']);
  });

  test('leaves a finished turn as it is, and does not reach the next', async () => {
    const { chat, stop } = processes();
    await ended(chat.send('c', 'Hello.'));
    const before = await chat.get('c');
    await stop();
    await stop();
    expect(await chat.get('c')).toEqual(before);
    expect(await ended(chat.send('c', 'pay A'))).toMatchObject({ status: 'done' });
  });
});

test('a stop in the same tick as a message stops it before any request', async () => {
  const { chat, claude } = desk(memoryStore());
  for (const text of ['pay A', 'pay B']) {
    const [result] = await ended(Promise.all([chat.send('c', text), chat.stop('c')]));
    expect(result).toMatchObject({ ...CANCELLED, text: '' });
  }
  expect(claude.requests).toEqual([]);
});

test('a stop that overtakes the first message still stops it, and one for no conversation leaves nothing', async () => {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  one.tools.hold();
  const stopping = other.chat.stop('c');
  await pass(300);
  expect(await ended(one.chat.send('c', 'pay A'))).toMatchObject(CANCELLED);
  await ended(stopping);

  await ended(other.chat.stop('none'));
  expect(await ended(one.chat.send('none', 'Hello.'))).toMatchObject({ status: 'done' });
});

test('only the owner can stop', async () => {
  const { chat, tools } = desk(memoryStore());
  const finish = tools.hold();
  const turn = chat.send('c', 'pay A');
  expect(await ended(rejection(chat.stop('c', { context: 'bob' })))).toMatchObject({
    code: 'NOT_OWNER',
  });
  await pass(3000);
  finish();
  expect(await ended(turn)).toMatchObject({ status: 'done' });
});

test('a summary does not make an earlier call look like one of the last turn', async () => {
  const { chat, claude } = desk(memoryStore(), { compact: { atTokens: 1000 } });
  await ended(chat.send('c', 'ship A'));
  await ended(chat.send('c', 'Note this. '.repeat(500)));
  await ended(chat.send('c', 'Hello.'));
  expect(saidIn(claude.requests.at(-1)!.messages)[0]).toContain('<summary>');
  await ended(chat.stop('c'));
  expect((await chat.get('c'))!.running).toMatchObject([{ name: 'ship' }]);
});

test("a stop reaches a background method although the turn's process has died, and the next turn carries it out", async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const script = [reply(toolUse('report', { order: 'A' }), toolUse('refund', { order: 'B' }))];
  const first = desk(shared, {}, { script });
  const [dying, other] = [desk(store), desk(shared)];
  first.tools.hold();
  const { pending } = await ended(first.chat.send('c', 'Go.'));
  const hanging = desk(store, {}, { script: [() => new Promise(() => undefined)] });
  void hanging.chat.decide('c', { [pending[0]!.id]: true }).catch(() => undefined);
  await pass(500);
  line.isDown = true;

  const begun = Date.now();
  await ended(other.chat.stop('c'));
  await pass(2000 - (Date.now() - begun));
  expect(first.tools.lastReport!.signal.aborted).toBe(true);
  await ended(other.chat.send('c', 'Hello?'), 1000);
  expect((await other.chat.get('c'))!.turns).toMatchObject([
    CANCELLED,
    { index: expect.any(Number) },
  ]);
  expect([first.claude.requests.length, dying.tools.ran]).toEqual([1, []]);
});

test('a process whose polls get no answer starts no call after a stop', async () => {
  const shared = memoryStore();
  let lookUps = 0;
  const store = through(shared, (name, operation) =>
    name === 'lookUp' && ++lookUps === 2 ? sleep(20_000).then(operation) : operation(),
  );
  const script = [() => sleep(5000).then(() => reply(toolUse('pay', { order: 'A' })))];
  const { chat, tools } = desk(store, {}, { script });
  const turn = chat.send('c', 'Go.');
  await pass(1000);
  await ended(desk(shared).chat.stop('c'));
  const { messages, ...result } = await ended(turn);
  expect([result, tools.ran]).toMatchObject([CANCELLED, []]);
  expect(blocksIn(messages).at(-1).content).toContain('did not run');
});
