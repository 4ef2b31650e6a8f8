import { configured, Conversations, memoryStore, ToolHost } from 'toolhost';
import { reply } from 'toolhost/testing';
import { rejection } from '../../support/conversation';
import { desk, params, resultsIn, saidIn } from './desk';
import { ended, pass, through, unreliable, useFakeClock } from './faults';

const LEASE_MS = 30_000;

useFakeClock();

test("a result outlives an outage longer than the lease, even if the user's next message comes first", async () => {
  const { line, store } = unreliable(memoryStore());
  const { chat, tools, messagesOf } = desk(store);
  const finish = tools.hold();
  const first = rejection(chat.send('c', 'pay A'));
  await pass(500);
  line.isDown = true;
  finish();
  expect(await ended(first)).toMatchObject({ code: 'STORE_DOWN' });
  await pass(LEASE_MS + 3000, 500);

  line.isDown = false;
  await ended(chat.send('c', 'Hello?'));
  expect(resultsIn(await messagesOf('c'))).toEqual(['Paid A']);
  await ended(chat.close());
});

test.each([
  ['waits', 'wait'],
  ['ends its turn', 'Thanks.'],
])('Claude gets a result that comes during any write of a turn in which it %s', async (_, text) => {
  for (let endAt = 0; endAt < 4; endAt++) {
    let writes = -Infinity;
    let finish!: () => void;
    const store = through(memoryStore(), async (name, operation) => {
      if (name === 'append' && writes++ === endAt) {
        finish();
        await new Promise(setImmediate);
      }
      return operation();
    });
    const { chat, tools, claude } = desk(store);
    finish = tools.hold();
    await ended(chat.send('c', 'report A'));
    writes = 0;
    await ended(chat.send('c', text));
    finish();
    await ended(chat.close());
    const told = resultsIn(claude.requests.at(-1)!.messages);
    expect({ endAt, told }).toEqual({ endAt, told: ['Reported A'] });
  }
});

test('a result that comes while a call waits for approval reaches Claude, and the decision still follows', async () => {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  const finish = one.tools.hold();
  await ended(one.chat.send('c', 'report A'));
  const { pending } = await ended(one.chat.send('c', 'refund B'));
  finish();
  await ended(one.chat.close());
  await ended(other.chat.decide('c', { [pending[0]!.id]: true }));
  expect(resultsIn(await other.messagesOf('c'))).toEqual(['Reported A', 'Refunded B']);
});

test("another user's attempt starts no turn when the owner's wait times out", async () => {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  await ended(one.chat.send('c', 'ship A'));
  await ended(one.chat.send('c', 'wait 5'));
  await ended(one.chat.close());

  const attempt = other.chat.send('c', 'Hello.', { context: 'bob' });
  await ended(rejection(attempt));
  jest.spyOn(store, 'acquire');
  await pass(10_000, 500);
  expect(store.acquire).not.toHaveBeenCalled();
  await ended(other.chat.close());
});

test("a wait times out although the system's clock has been set forward", async () => {
  const { chat, claude } = desk(memoryStore());
  await ended(chat.send('c', 'ship A'));
  jest.setSystemTime(Date.now() + 60_000);
  await ended(chat.send('c', 'wait 5'));
  await pass(6000);
  expect(JSON.stringify(claude.requests.at(-1))).toContain('The wait timed out');
  await ended(chat.close());
});

test('a process that was cut off past its lease cannot overwrite the turn that took over', async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const [stalled, other] = [desk(store), desk(shared)];
  const finish = stalled.tools.hold();
  const first = rejection(stalled.chat.send('c', 'pay A'));
  await pass(500);
  line.isDown = true;
  await ended(other.chat.send('c', 'Hello?'), 1000);
  const messages = await other.messagesOf('c');
  expect(resultsIn(messages)).toEqual([expect.stringContaining('unknown')]);

  line.isDown = false;
  finish();
  expect(await ended(first)).toMatchObject({ code: 'LEASE_LOST' });
  expect(await other.messagesOf('c')).toEqual(messages);
  expect(other.tools.ran).toEqual([]);
});

test('a result is not given to a new conversation that has the id of a deleted one', async () => {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  const finish = one.tools.hold();
  await ended(one.chat.send('c', 'report A'));
  await ended(other.chat.delete('c'));
  await ended(other.chat.send('c', 'Hello.'));
  const messages = await other.messagesOf('c');
  finish();
  await ended(one.chat.close());
  expect(await other.messagesOf('c')).toEqual(messages);
});

test('close waits for a background method although the store is down, and then stores its result', async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(
    through(shared, async (name, operation, [lease]) => {
      if (name === 'release' && lease.name === 'turn' && isFirstTurn) line.isDown = true;
      return line.isDown ? Promise.reject(new Error('No route.')) : operation();
    }),
  );
  let isFirstTurn = true;
  const { chat, tools } = desk(store);
  const finish = tools.hold();
  await ended(chat.send('c', 'report A'));
  isFirstTurn = false;
  const closed = chat.close().then(() => desk(shared).messagesOf('c'));
  await pass(5000);
  line.isDown = false;
  finish();
  expect(resultsIn(await ended(closed, 500))).toEqual(['Reported A']);
});

test('an idempotent call whose process died runs again in the next turn', async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const [dying, { tools, claude }] = [desk(store), desk(shared)];
  dying.tools.hold();
  void dying.chat.send('c', 'pay A').catch(() => undefined);
  await pass(500);
  line.isDown = true;

  const host = new ToolHost([configured(tools, { idempotent: true })], { principal: () => 'ann' });
  const chat = new Conversations(host, claude.client, { params, store: shared });
  const { messages } = await ended(chat.send('c', 'Hello?'), 1000);
  expect([tools.ran, resultsIn(messages)]).toEqual([['pay A'], ['Paid A']]);
});

test('a message whose process died during its request is answered when it is sent again', async () => {
  const shared = memoryStore();
  const { line, store } = unreliable(shared);
  const dying = desk(store, {}, { script: [() => new Promise(() => undefined)] });
  const other = desk(shared, {}, { script: [reply('Hello.')] });
  void dying.chat.send('c', 'Hi.', { messageId: 'm1' }).catch(() => undefined);
  await pass(500);
  line.isDown = true;

  const { text, messages } = await ended(other.chat.send('c', 'Hi.', { messageId: 'm1' }), 1000);
  expect([text, saidIn(messages)]).toEqual(['Hello.', ['Hi.']]);
});

test('a turn that stalls past its lease goes on if no other has begun', async () => {
  const { line, store } = unreliable(memoryStore());
  const { chat, tools } = desk(store);
  const finish = tools.hold();
  const turn = chat.send('c', 'pay A');
  await pass(500);
  line.isDown = true;
  await pass(LEASE_MS + 5000, 1000);
  line.isDown = false;
  finish();
  expect(resultsIn((await ended(turn)).messages)).toEqual(['Paid A']);
});

test('whichever operation of a turn loses its answer, a retry sends and pays once', async () => {
  for (let from = 0, operations = Infinity; operations > from; from++) {
    operations = 0;
    const shared = memoryStore();
    let isDown = true;
    const store = through(shared, async (_, operation) => {
      const isLost = isDown && operations++ >= from;
      const answer = await operation();
      return isLost ? Promise.reject(new Error('No answer.')) : answer;
    });
    const { chat, tools } = desk(store);
    const send = () => chat.send('c', 'pay A', { messageId: 'm1' });
    await ended(send()).catch((error) => expect(error.code).toBe('STORE_DOWN'));
    isDown = false;
    const { messages } = await ended(send(), 1000);
    expect([from, saidIn(messages), resultsIn(messages)]).toEqual([from, ['pay A'], ['Paid A']]);
    expect(tools.ran).toEqual(['pay A']);
    await ended(chat.close());
  }
});

test("STORE_DOWN names a driver's error by its code, and has its words only in the cause", async () => {
  const cause = Object.assign(new Error('Failed query, params: a private message'), {
    code: '53100',
  });
  const { chat } = desk({ ...memoryStore(), append: () => Promise.reject(cause) });
  const error = await ended(chat.send('c', 'a private message').catch((thrown) => thrown));
  expect(error).toMatchObject({ code: 'STORE_DOWN', cause });
  expect(error.message).toContain('53100');
  expect(error.message).not.toContain('private');
});
