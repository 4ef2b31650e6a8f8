import { RunError } from 'toolhost';
import { apiError, reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { lastResults } from '../../shared/claude';
import { CUSTOMER_A, MANAGER } from '../demo/seed';
import { Conversation } from '../desk/conversation';
import { LedgerEntry } from '../desk/database-ledger';
import type { SupportDesk } from '../desk/support-desk';
import { Refund } from '../shop/entities/refund';
import { startApp } from './start-app';

const APPROVED = { approved: true };
// Order 1001 cost 8,500 cents.
const refundOf = (cents: number) => ({ orderId: 1001, cents, reason: 'Broken' });
const askFor = (cents: number) => reply(toolUse('refund_order', refundOf(cents)));
const echo: ScriptEntry = (request) => reply(lastResults(request).join());

async function request(desk: SupportDesk) {
  await desk.say(CUSTOMER_A, await desk.open(CUSTOMER_A), 'A refund, please.');
  return (await desk.queue(MANAGER)).at(-1)!;
}

test('a refund waits through a restart, and is paid once when approved', async () => {
  const before = await startApp([askFor(8000)]);
  const call = await request(before.desk);
  await expect(before.desk.say(CUSTOMER_A, call.conversationId, 'Well?')).rejects.toThrow(
    'waiting for a manager',
  );
  expect(before.payOut).not.toHaveBeenCalled();

  const { desk, payOut, database } = await before.restart([echo]);
  expect(await desk.queue(MANAGER)).toMatchObject([
    { customerId: CUSTOMER_A, input: refundOf(8000) },
  ]);
  await desk.decide(MANAGER, call, APPROVED);
  await expect(desk.decide(MANAGER, call, APPROVED)).rejects.toThrow('not waiting');

  expect(payOut.mock.calls).toEqual([['secret-token-1001', 8000, expect.any(String)]]);
  expect(await database.manager.find(Refund)).toMatchObject([
    { status: 'paid', approvedBy: MANAGER.email },
  ]);
  expect(await desk.queue(MANAGER)).toEqual([]);
});

test('a refund is in the queue from the first write of the state that holds it', async () => {
  const before = await startApp([askFor(8000)]);
  const conversations = before.database.getRepository(Conversation);
  const update = conversations.update.bind(conversations);
  jest
    .spyOn(conversations, 'update')
    .mockImplementationOnce(update)
    .mockRejectedValue(new Error('The database is gone'));
  await expect(request(before.desk)).rejects.toThrow('The database is gone');

  const { desk } = await before.restart([]);
  expect(await desk.queue(MANAGER)).toMatchObject([{ input: refundOf(8000) }]);
});

test('a declined refund is not paid, and Claude is told why', async () => {
  const { desk, payOut } = await startApp([askFor(8000), echo]);
  const { text } = await desk.decide(MANAGER, await request(desk), {
    approved: false,
    reason: 'Send a photo.',
  });
  expect(text).toContain('Send a photo.');
  expect(payOut).not.toHaveBeenCalled();
});

test('only a manager sees the queue, or decides', async () => {
  const { desk } = await startApp([askFor(8000)]);
  const agent = { email: 'agent@example.com', role: 'agent' } as const;
  await expect(desk.decide(agent, await request(desk), APPROVED)).rejects.toThrow('Only a manager');
  await expect(desk.queue(agent)).rejects.toThrow('Only a manager');
});

test('two approvals at once pay once', async () => {
  const { desk, payOut } = await startApp([askFor(1000), echo]);
  const call = await request(desk);
  const clicks = await Promise.allSettled([1, 2].map(() => desk.decide(MANAGER, call, APPROVED)));
  expect(clicks.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  expect(payOut).toHaveBeenCalledTimes(1);
});

test('a refund that was paid just before the API failed leaves the queue', async () => {
  const { desk, payOut } = await startApp([askFor(1000), apiError(400)]);
  await expect(desk.decide(MANAGER, await request(desk), APPROVED)).rejects.toThrow(RunError);
  expect(payOut).toHaveBeenCalledTimes(1);
  expect(await desk.queue(MANAGER)).toEqual([]);
});

test('a refund of more than the order never reaches a manager', async () => {
  const { desk } = await startApp([askFor(8501), echo]);
  const { text } = await desk.say(CUSTOMER_A, await desk.open(CUSTOMER_A), 'A refund, please.');
  expect(text).toContain('less than 8501 cents left');
  expect(await desk.queue(MANAGER)).toEqual([]);
});

test('two refunds that fit alone but not together are not both paid', async () => {
  const { desk, payOut } = await startApp([askFor(5000), askFor(5000), echo, echo]);
  const calls = [await request(desk), await request(desk)];
  const answers = await Promise.all(calls.map((call) => desk.decide(MANAGER, call, APPROVED)));
  expect(answers.filter(({ text }) => text.includes('less than 5000 cents left'))).toHaveLength(1);
  expect(payOut).toHaveBeenCalledTimes(1);
});

test('two refunds in one reply are decided one by one', async () => {
  const both = reply(
    toolUse('refund_order', refundOf(1000)),
    toolUse('refund_order', refundOf(2000)),
  );
  const { desk, payOut } = await startApp([both, echo]);
  await desk.decide(MANAGER, await request(desk), APPROVED);
  const queue = await desk.queue(MANAGER);
  expect(queue).toMatchObject([{ input: refundOf(1000) }]);
  expect((await desk.decide(MANAGER, queue[0]!, { approved: false })).status).toBe('done');
  expect(payOut.mock.calls.map(([, cents]) => cents)).toEqual([2000]);
});

test('an unconfirmed payment holds its amount, and its key finishes it once', async () => {
  const { refunds, payOut } = await startApp();
  const pay = (cents: number, idempotencyKey: string) =>
    refunds.pay(CUSTOMER_A, refundOf(cents), { approvedBy: MANAGER.email, idempotencyKey });
  payOut.mockRejectedValueOnce(new Error('Connection reset'));

  await expect(pay(8500, 'first')).rejects.toThrow('Connection reset');
  await expect(pay(1, 'second')).rejects.toThrow('less than 1 cents left');
  expect(await pay(8500, 'first')).toMatchObject({ status: 'paid' });
  await pay(8500, 'first');
  expect(payOut.mock.calls.map(([, , key]) => key)).toEqual(['first', 'first']);
});

test('a refund that a crash caught is finished under the same key', async () => {
  const before = await startApp([askFor(8500)]);
  const call = await request(before.desk);
  // The provider never answers, and the call's timeout never fires: the database is left as
  // a crash would leave it.
  await new Promise((reached) => {
    before.payOut.mockImplementation(() => new Promise(() => reached(undefined)));
    jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
    void before.desk.decide(MANAGER, call, APPROVED);
  }).finally(() => jest.useRealTimers());

  const { desk, payOut, database } = await before.restart([echo]);
  await database.manager.updateAll(LedgerEntry, { leaseEndsAt: 0 });
  const { text } = await desk.decide(MANAGER, call, APPROVED);
  expect(text).toContain('"status":"paid"');
  expect(payOut.mock.calls).toEqual(before.payOut.mock.calls);
  expect(await database.manager.count(Refund)).toBe(1);
});
