import { Conversations, memoryLedger, memoryStore, Tool, ToolHost } from 'toolhost';
import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, params, resultsIn, saidIn, scripted } from './stores/desk';

const refund = (order: string, id?: string) => toolUse('refund', { order }, id);

async function awaitingApproval() {
  const store = memoryStore();
  const [one, other] = [desk(store), desk(store)];
  const { status, pending } = await one.chat.send('c', 'refund A');
  expect(status).toBe('needs_approval');
  const ran = () => [...one.tools.ran, ...other.tools.ran];
  return { ...one, other: other.chat, id: pending[0]!.id, ran };
}

test('a call runs once, however many approve it, and wherever', async () => {
  const { chat, other, id, ran, messagesOf } = await awaitingApproval();
  expect((await chat.get('c'))!.pending).toEqual([{ id, name: 'refund', input: { order: 'A' } }]);
  expect(ran()).toEqual([]);
  const results = await Promise.all([
    other.decide('c', { [id]: { approved: true, by: 'mia' } }),
    chat.decide('c', { [id]: { approved: true, by: 'max' } }),
    chat.decide('c', { [id]: true }),
  ]);
  expect(results.map(({ status }) => status)).toEqual(['done', 'done', 'done']);
  expect(ran()).toEqual(['refund A']);
  expect(await messagesOf('c')).toHaveLength(4);
});

test.each([
  [true, false, ['refund A']],
  [false, true, []],
  [true, { approved: true, input: { order: 'B' } }, ['refund A']],
  [{ approved: true, input: { order: 'B' } }, true, ['refund B']],
])('after %j, the decision %j gets ALREADY_DECIDED', async (first, second, calls) => {
  const { chat, other, id, ran } = await awaitingApproval();
  await chat.decide('c', { [id]: first });
  await chat.send('c', 'Thanks.');
  const error = await rejection(other.decide('c', { [id]: second }));
  expect(error).toMatchObject({ name: 'ResumeError', code: 'ALREADY_DECIDED' });
  await other.decide('c', { [id]: first });
  expect(ran()).toEqual(calls);
});

test('if one decision does not fit, none is taken', async () => {
  const { chat, id, ran } = await awaitingApproval();
  const error = await rejection(chat.decide('c', { [id]: true, toolu_other: true }));
  expect(error).toMatchObject({ code: 'NO_SUCH_CALL' });
  for (const decisions of [undefined, true, [id], { [id]: 'yes' }])
    await expect(chat.decide('c', decisions as any)).rejects.toThrow(TypeError);
  expect(await rejection(chat.complete('c', id, 'Done.'))).toMatchObject({ code: 'NO_SUCH_CALL' });
  expect(ran()).toEqual([]);
  expect(await chat.pending()).toHaveLength(1);
});

test('the same decision again finishes a turn that failed', async () => {
  const { chat, tools } = scripted([reply(refund('A', 'r1')), apiError(401), reply('Refunded.')]);
  await chat.send('c', 'Refund A.');
  await rejection(chat.decide('c', { r1: true }));
  expect((await chat.decide('c', { r1: true })).text).toBe('Refunded.');
  expect(tools.ran).toEqual(['refund A']);
});

test('the calls of one reply can be decided one by one', async () => {
  const { chat, tools } = scripted([reply(refund('A', 'r1'), refund('B', 'r2')), reply('Done.')]);
  await chat.send('c', 'Refund both.');
  const { status, pending } = await chat.decide('c', { r1: true });
  expect([status, pending.map(({ id }) => id)]).toEqual(['needs_approval', ['r2']]);
  expect((await chat.get('c'))!.finished).toMatchObject([{ result: { content: 'Refunded A' } }]);
  const { messages } = await chat.decide('c', { r2: { approved: false, reason: 'Too late.' } });
  expect(resultsIn(messages)).toEqual(['Refunded A', expect.stringContaining('Too late.')]);
  expect(tools.ran).toEqual(['refund A']);
});

test("a decision does not carry over to a later call with the first one's id", async () => {
  const [first, second] = [reply(refund('A', 'r1')), reply(refund('B', 'r1'))];
  const { chat, tools } = scripted([first, second, reply('Done.')]);
  await chat.send('c', 'Refund both.');
  await chat.decide('c', { r1: true });
  const { pending } = await chat.decide('c', { r1: true });
  expect(tools.ran).toEqual(['refund A']);
  await chat.decide('c', { [pending[0]!.id]: false });
  expect(await chat.pending()).toEqual([]);
});

describe('a message while a call waits for approval', () => {
  test.each([undefined, 'keep' as const])(
    'is answered, and the call stays: %s',
    async (pending) => {
      const { chat, other, id, claude, ran, messagesOf } = await awaitingApproval();
      const answer = await chat.send('c', 'Any news?', { pending });
      expect(answer).toMatchObject({ status: 'done', text: 'Noted.', pending: [{ id }] });
      expect(claude.requests.at(-1)!.messages[2]!.content).toMatchObject([
        { tool_use_id: id, status: 'running', content: expect.stringContaining('approval') },
      ]);
      await chat.send('c', 'pay B');

      await other.decide('c', { [id]: true });
      expect(ran()).toEqual(['pay B', 'refund A']);
      expect((await messagesOf('c')).at(-2)!.content).toEqual([
        { type: 'tool_result', tool_use_id: id, content: 'Refunded A', is_error: false },
      ]);
    },
  );

  test('asks nobody twice if Claude repeats the call', async () => {
    const { chat, id } = await awaitingApproval();
    const { messages } = await chat.send('c', 'refund A');
    expect(resultsIn(messages)).toEqual([expect.stringContaining('already waiting')]);
    expect(await chat.pending()).toMatchObject([{ id }]);
  });

  test("with pending: 'decline' declines it for good, even if it was kept before", async () => {
    const { chat, id, ran } = await awaitingApproval();
    await chat.send('c', 'Any news?');
    const { pending, running } = await chat.send('c', 'Forget it.', { pending: 'decline' });
    expect([pending, running, await chat.pending()]).toEqual([[], [], []]);
    const error = await rejection(chat.decide('c', { [id]: true }));
    expect(error).toMatchObject({ code: 'ALREADY_DECIDED' });
    expect(ran()).toEqual([]);
  });

  test('gets CALLS_PENDING without asyncTools, and is taken once a deploy adds that', async () => {
    class Tools {
      @Tool({ description: 'Closes the account.', needsApproval: true })
      close() {}
    }
    const { client } = fakeClaude([reply(toolUse('close')), reply('Not yet.')]);
    const store = memoryStore();
    const [before, after] = [false, true].map((asyncTools) => {
      const host = new ToolHost([new Tools()], { asyncTools });
      return new Conversations(host, client, { params, store });
    });
    await before!.send('c', 'Close it.');
    const options = { messageId: 'm2' };
    const error = await rejection(before!.send('c', 'Any news?', options));
    expect(error).toMatchObject({ code: 'CALLS_PENDING' });
    const { messages, pending } = await after!.send('c', 'Any news?', options);
    expect([saidIn(messages), pending.length]).toEqual([['Close it.', 'Any news?'], 1]);
  });
});

test('a message that an approval holds back does not get an earlier answer as its own', async () => {
  let isGuarded = false;
  class Desk {
    @Tool({ description: 'Refunds.', needsApproval: true, sequential: true })
    refund() {
      isGuarded = true;
    }
    @Tool({ description: 'Closes the case.', needsApproval: () => isGuarded, sequential: true })
    closeCase() {}
  }
  const host = new ToolHost([Desk], { ledger: memoryLedger() });
  const calls = [toolUse('refund', {}, 'r'), toolUse('close_case')];
  const { client } = fakeClaude([reply('One moment.', ...calls)]);
  const first = await host.run(client, { ...params, messages: [{ role: 'user', content: 'Hi.' }] });
  expect(first.text).toBe('One moment.');
  const next = await host.resume(client, first.state, { decisions: { r: true }, message: 'Well?' });
  expect(next).toMatchObject({ status: 'needs_approval', text: '' });
});

test('pending lists all users, oldest first, in pages that decisions do not shift', async () => {
  const { chat } = desk(memoryStore());
  const ids = ['e', 'd', 'c', 'b', 'a'];
  for (const id of ids) await chat.send(id, `refund ${id}`, { context: `owner of ${id}` });
  await chat.send('e', 'Any news?', { context: 'owner of e' });

  const pages: string[][] = [];
  for (let page = await chat.pending({ limit: 2 }); page.length > 0;) {
    pages.push(page.map(({ conversationId }) => conversationId));
    const last = page.at(-1)!;
    expect(last).toEqual({
      conversationId: last.conversationId,
      principal: `owner of ${last.conversationId}`,
      requestedAt: expect.any(Number),
      id: expect.any(String),
      name: 'refund',
      input: { order: last.conversationId },
    });
    await chat.decide(last.conversationId, { [last.id]: true }, { context: last.principal });
    page = await chat.pending({ limit: 2, after: last });
  }
  expect(pages).toEqual([['e', 'd'], ['c', 'b'], ['a']]);
  expect((await chat.pending()).map(({ conversationId }) => conversationId)).toEqual(['e', 'c']);
});
