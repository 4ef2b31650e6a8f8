import { RunError } from 'toolhost';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { CUSTOMER_A, CUSTOMER_B } from '../demo/seed';
import { Customer } from '../shop/entities/customer';
import { startApp } from './start-app';

test('an answer streams in pieces', async () => {
  const answer = 'Hello, and welcome to the support desk. How can I help you today?';
  const { desk } = await startApp([reply(answer)]);
  const pieces: string[] = [];
  await desk.say(CUSTOMER_A, await desk.open(CUSTOMER_A), 'Hi', (event) => {
    if (event.type === 'text') pieces.push(event.text);
  });
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join('')).toBe(answer);
});

test("nobody continues another customer's conversation", async () => {
  const { desk, host, refunds, claude } = await startApp([reply('Hello.')]);
  const id = await desk.open(CUSTOMER_A);
  const { state } = await desk.say(CUSTOMER_A, id, 'Hi');
  await expect(desk.say(CUSTOMER_B, id, 'Hi')).rejects.toThrow('There is no conversation');

  // The host refuses too, should a route ever load the wrong row.
  const context = { customerId: CUSTOMER_B, refunds };
  await expect(host.resume(claude.client, state, { context, message: 'Hi' })).rejects.toThrow(
    /owner|principal/,
  );
  expect(claude.requests).toHaveLength(1);
});

test('a conversation keeps its work through an API failure and a restart', async () => {
  const app = await startApp([reply(toolUse('get_account')), apiError(400)]);
  const id = await app.desk.open(CUSTOMER_A);
  await expect(app.desk.say(CUSTOMER_A, id, 'Who am I?')).rejects.toThrow(RunError);

  const { desk, claude } = await app.restart([reply('Back again.')]);
  await desk.say(CUSTOMER_A, id, 'Hello?');
  expect(JSON.stringify(claude.requests[0])).toMatch(/Who am I.*a@example\.com.*Hello\?/);
});

test.each([
  ['blank', ' '],
  ['huge', 'x'.repeat(4001)],
])('a %s message is refused, and the conversation goes on', async (_, message) => {
  const { desk } = await startApp([reply('Hello.')]);
  const id = await desk.open(CUSTOMER_A);
  await expect(desk.say(CUSTOMER_A, id, message)).rejects.toThrow('1 to 4000 characters');
  expect((await desk.say(CUSTOMER_A, id, 'Hi')).messages).toHaveLength(2);
});

test('a request that was overtaken runs no tool, and leaves the history alone', async () => {
  const { desk, database, claude } = await startApp([
    reply('Hello.'),
    async () => {
      await desk.say(CUSTOMER_A, id, 'Quick message');
      return reply(toolUse('update_account', { newsletter: true }));
    },
    reply('Quick answer.'),
    reply('Goodbye.'),
  ]);
  const id = await desk.open(CUSTOMER_A);
  await desk.say(CUSTOMER_A, id, 'Hi');
  await expect(desk.say(CUSTOMER_A, id, 'Slow message')).rejects.toThrow('Another request');
  expect(await database.manager.countBy(Customer, { newsletter: true })).toBe(0);

  await desk.say(CUSTOMER_A, id, 'Bye');
  const history = JSON.stringify(claude.requests.at(-1));
  expect(history).toContain('Quick answer.');
  expect(history).not.toContain('Slow message');
});
