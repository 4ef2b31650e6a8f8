import { openConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const keepOpenMs = 3_600_000;

describe.each([
  ['suggests continuing as new at 3 of 4 updates', 0.75],
  ['refuses a fifth update with no warning', 0],
])('on a server that %s', (_, threshold) => {
  const temporal = useTemporal({
    'history.maxTotalUpdates': 4,
    'history.maxTotalUpdates.suggestContinueAsNewThreshold': threshold,
  });
  const { claude, effects } = temporal;

  test('a chat passes the limit several times, with approvals pending across a change of run', async () => {
    const orders = 'ABCDEF'.split('');
    claude.play(({ messages }) =>
      messages.at(-1).content === 'Refund.'
        ? reply(...orders.map((order) => use('refund', order)))
        : reply(`Answer to ${messages.length}.`),
    );
    await temporal.worker('main', { hasPrincipal: true });
    const conversation = await temporal.start({ keepOpenMs, context: { userId: 'u1' } });
    const { workflowId } = conversation;
    const opened = await openConversation(temporal.client, workflowId, { principal: 'u1' });
    for (let turn = 0; turn < 10; turn++) {
      expect(await conversation.wait()).toMatchObject({ text: `Answer to ${2 * turn + 1}.` });
      await conversation.resume({ message: turn < 9 ? `Message ${turn}.` : 'Refund.' });
    }

    await conversation.wait();
    const runsBefore = (await temporal.histories(conversation)).length;
    for (const [at, order] of orders.entries()) {
      const { pending } = await opened.wait();
      expect(pending.map(({ input }) => input.order)).toEqual(orders.slice(at));
      await opened.resume({ decisions: { [`toolu_${order}`]: true } });
    }

    expect(await conversation.wait()).toEqual({
      status: 'done',
      text: 'Answer to 23.',
      pending: [],
      usage: expect.objectContaining({ input_tokens: 120 }),
    });
    expect(effects.read()).toEqual(orders.map((order) => `main refund ${order}`));
    expect((await opened.messages()).slice(0, -1)).toEqual(claude.requests.at(-1).messages);
    const histories = await temporal.histories(conversation);
    expect(runsBefore).toBeGreaterThanOrEqual(3);
    expect(histories.length).toBeGreaterThan(runsBefore);
    await expect(
      openConversation(temporal.client, workflowId, { principal: 'u2' }),
    ).rejects.toMatchObject({ code: 'NOT_OWNER' });

    await conversation.cancel();
    expect((await rejection(opened.result())).cause.name).toBe('CancelledFailure');
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });
});

describe('on a server that suggests continuing as new after 30 events', () => {
  const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 30 });
  const { claude, effects } = temporal;

  test('a turn goes on in the next run, with maxTurns counted across them', async () => {
    claude.play(({ messages }) => reply(use('ship', `${messages.length}`)));
    await temporal.worker('main');
    const conversation = await temporal.start({ maxTurns: 8 });

    expect(await conversation.result()).toMatchObject({ status: 'max_turns' });
    expect(claude.requests).toHaveLength(8);
    expect(effects.read()).toEqual([1, 3, 5, 7, 9, 11, 13, 15].map((at) => `main ship ${at}`));
    expect((await temporal.histories(conversation)).length).toBeGreaterThan(2);
  });

  test("a handle stays with its own conversation when another owner takes the workflow's id", async () => {
    claude.play(({ messages }) =>
      messages.length < 12 ? reply(use('ship', `${messages.length}`)) : reply('First.'),
    );
    await temporal.worker('main');
    const first = await temporal.start({ workflowId: 'shared' });
    await temporal.client.workflow.getHandle('shared').result();
    expect((await temporal.histories(first)).length).toBeGreaterThan(1);
    claude.play([reply(use('refund', 'A'))]);
    // Only a client that goes round startConversation can do that.
    const start = {
      workflowId: 'shared',
      taskQueue: temporal.taskQueue,
      args: [{ params: ask() }],
    };
    await temporal.client.workflow.start('toolhostConversation', start);
    const second = await openConversation(temporal.client, 'shared');
    await second.wait();

    expect(await first.status()).toMatchObject({ status: 'done', text: 'First.' });
    expect(await first.messages()).toHaveLength(14);
    await expect(first.resume({ decisions: { toolu_A: true } })).rejects.toMatchObject({
      code: 'CLOSED',
    });
    await first.cancel();
    expect(await second.status()).toMatchObject({ status: 'needs_approval' });
  });
});

describe('on a server that terminates a run at 50 MiB, with no suggestion before that', () => {
  const temporal = useTemporal({ 'limit.historySize.suggestContinueAsNew': 100_000_000 });
  const { claude, effects } = temporal;
  // Each activity stores the context, so 15 replies of 9 calls need a history of 58 MB.
  const options = { context: { userId: 'u1', notes: 'x'.repeat(390_000) } };

  beforeEach(async () => {
    claude.play(({ messages }) =>
      messages.length > 30
        ? reply('Done.')
        : reply(...Array.from({ length: 9 }, (_, at) => use('ship', `${messages.length}_${at}`))),
    );
    await temporal.worker('main', { concurrency: 28, hasPrincipal: true });
  });

  test('the calls of one reply are spread over two runs if their contexts would not fit in one', async () => {
    const orders = Array.from({ length: 28 }, (_, at) => `${at}`);
    claude.play([reply(...orders.map((order) => use('ship', order))), reply('Done.')]);
    const conversation = await temporal.start({
      context: { userId: 'u1', notes: 'x'.repeat(1_900_000) },
    });

    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
    expect(effects.read()).toEqual(orders.map((order) => `main ship ${order}`));
    expect(resultsIn(claude.requests[1])).toEqual(orders.map((order) => `ship ${order} by main`));
  });

  test('a conversation continues as new before that, and runs each call once', async () => {
    const conversation = await temporal.start(options);

    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
    expect(claude.requests).toHaveLength(16);
    expect(effects.read()).toHaveLength(135);
    expect(new Set(effects.read()).size).toBe(135);
    const last = await temporal.client.workflow.getHandle(conversation.workflowId).describe();
    const { firstRunId } = last.raw.workflowExecutionInfo!;
    const first = await temporal.client.workflow.getHandle(last.workflowId, firstRunId!).describe();
    expect(first.status.name).toBe('CONTINUED_AS_NEW');
    expect(first.historySize! + last.historySize!).toBeGreaterThan(50 * 2 ** 20);
  });

  test("inside an app's own workflow, it stops between turns and keeps its messages", async () => {
    const { client, taskQueue } = temporal;
    const args = [{ params: ask(), ...options }];
    const run = client.workflow.execute('inline', { workflowId: 'inline', taskQueue, args });

    const { cause } = await rejection(run);
    expect(cause.message).toMatch(/^The workflow's history is full, with 4\d,\d{3},\d{3} bytes/);
    const messages = await temporal.patiently(async () =>
      (await openConversation(client, 'inline', { principal: 'u1' })).messages(),
    );
    expect(messages).toHaveLength(2 * claude.requests.length + 1);
    claude.play([reply('Done.')]);
    const next = await temporal.start({ context: { userId: 'u1' } }, { messages });
    expect(await next.result()).toMatchObject({ text: 'Done.' });
  });
});
