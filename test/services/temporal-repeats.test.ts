// Whatever is sent or started twice takes effect once.
import { appendFileSync } from 'node:fs';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { ResumeError } from 'toolhost';
import { openConversation } from 'toolhost/temporal';
import type { Conversation } from 'toolhost/temporal';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { until } from './support/children';
import { useTemporal } from './support/temporal';

const temporal = useTemporal({ 'history.maxTotalUpdates': 4 });
const { claude, effects } = temporal;
const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const keepOpenMs = 3_600_000;
const terminate = ({ workflowId }: Conversation) =>
  temporal.client.workflow.getHandle(workflowId).terminate();
/** Ships an order for each message of the user's. */
const shipEach = ({ messages }: any) =>
  typeof messages.at(-1).content === 'string'
    ? reply(use('ship', `${messages.length}`))
    : reply('Shipped.');

describe('a used workflow id', () => {
  const owned = (userId: string) => ({ context: { userId } });
  const run = (type: string, workflowId: string, args: unknown[]) =>
    temporal.client.workflow.execute(type, { workflowId, taskQueue: temporal.taskQueue, args });

  test('is refused however its conversation ended, and its owner keeps it', async () => {
    claude.play([
      reply(use('ship', 'A')),
      reply('Shipped.'),
      apiError(404),
      reply(use('refund', 'B')),
      reply(use('refund', 'C')),
    ]);
    await temporal.worker('main', { hasPrincipal: true });
    const start = (workflowId: string) => temporal.start({ workflowId, ...owned('u1') });
    await (await start('done')).result();
    await rejection((await start('failed')).result());
    const terminated = await start('terminated');
    await terminated.wait();
    await terminate(terminated);
    await (await start('open')).wait();

    for (const workflowId of ['done', 'failed', 'terminated', 'open']) {
      for (const userId of ['u1', 'u2']) {
        const error = await rejection(temporal.start({ workflowId, ...owned(userId) }));
        expect(error).toBeInstanceOf(WorkflowExecutionAlreadyStartedError);
        expect(error.message).toMatch(/was used before.*openConversation\(temporal, workflowId\)/);
      }
    }
    const again = await openConversation(temporal.client, 'done', { principal: 'u1' });
    expect(await again.status()).toMatchObject({ text: 'Shipped.' });
    expect(effects.read()).toEqual(['main ship A']);
  });

  test.each(['carefulParent', 'parent'])('is refused for the child of %s', async (type) => {
    claude.play(shipEach);
    await temporal.worker('main', { hasPrincipal: true });
    const id = `${type}'s child`;
    const start = (parentId: string, userId: string) =>
      run(type, `${type}-${parentId}`, [{ params: ask(), ...owned(userId) }, id]);
    expect(await start('first', 'u1')).toBe('Shipped.');

    const { cause } = await rejection(start('second', 'u2'));
    expect((cause.cause ?? cause).message).toMatch(/was used before|already started/);
    expect(effects.read()).toEqual(['main ship 1']);
    const first = await openConversation(temporal.client, id, { principal: 'u1' });
    expect(await first.messages()).toHaveLength(4);
    await expect(openConversation(temporal.client, id, { principal: 'u2' })).rejects.toMatchObject({
      code: 'NOT_OWNER',
    });
  });

  test("is refused when Temporal's retry policy starts the workflow again", async () => {
    claude.play(({ messages }) =>
      reply(use(messages.length === 1 ? 'ship' : 'refund', `${messages.length}`)),
    );
    await temporal.worker('main');
    const retried = temporal.client.workflow.execute('toolhostConversation', {
      workflowId: 'retried',
      taskQueue: temporal.taskQueue,
      args: [{ params: ask() }],
      workflowRunTimeout: '8 seconds',
      retry: { maximumAttempts: 2, initialInterval: 1 },
    });
    expect((await rejection(retried)).cause.message).toContain('was used before');
    expect(effects.read()).toEqual(['main ship 1']);
  });

  test('is named by the error of a start that Temporal did not confirm', async () => {
    const error = await rejection(temporal.client.withDeadline(Date.now(), () => temporal.start()));
    expect(error.workflowId).toMatch(/^[\da-f-]{36}$/);
    expect(error.message).toContain(`try again only with workflowId: "${error.workflowId}"`);
  });
});

describe('a resume with a messageId', () => {
  test('that missed its deadline while no worker was up arrives once, though it is sent again', async () => {
    claude.play(shipEach);
    const first = await temporal.worker('first');
    const conversation = await temporal.start({ keepOpenMs });
    await conversation.wait();
    await first.stop();

    const message = 'Ship another.';
    const hurried = (messageId?: string) =>
      temporal.client.withDeadline(Date.now() + 2000, () =>
        conversation.resume({ message, messageId }),
      );
    const error = await rejection(hurried());
    expect(error).toBeInstanceOf(ResumeError);
    expect(error).toMatchObject({
      code: 'UNCONFIRMED',
      message: expect.stringContaining('may still arrive'),
    });
    const { messageId } = error;
    expect(error.message).toContain(`messageId: "${messageId}"`);
    await expect(hurried(messageId)).rejects.toMatchObject({ code: 'UNCONFIRMED', messageId });

    await temporal.worker('second');
    await until(() => effects.read().length === 2);
    await conversation.wait();
    await conversation.resume({ message, messageId });
    await conversation.wait();

    expect(effects.read()).toEqual(['first ship 1', 'second ship 5']);
    expect(
      (await conversation.messages()).filter(({ content }) => content === message),
    ).toHaveLength(1);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('is taken once: side by side, in a later run, and after the workflow has closed', async () => {
    claude.play(shipEach);
    await temporal.worker('main');
    const conversation = await temporal.start({ keepOpenMs });
    const send = (messageId: string) => conversation.resume({ message: 'Again.', messageId });
    await conversation.wait();
    await Promise.all([send('a'), send('a'), send('a')]);
    for (const messageId of ['b', 'c', 'd', 'e', 'a', 'e']) {
      await conversation.wait();
      await send(messageId);
    }
    await conversation.wait();
    expect((await temporal.histories(conversation)).length).toBeGreaterThan(1);

    await terminate(conversation);
    await send('a');
    await expect(send('f')).rejects.toMatchObject({ code: 'CLOSED' });
    await expect(send('')).rejects.toThrow('messageId must be text');
    expect(effects.read()).toHaveLength(6);
  });

  test('that was refused can be sent again, and so can a decision that arrived', async () => {
    claude.play([reply(use('refund', 'A')), reply('Refunded.'), reply('You are welcome.')]);
    await temporal.worker('main');
    const conversation = await temporal.start({ keepOpenMs });
    await conversation.wait();
    const thanks = { message: 'Thanks.', messageId: 'thanks' };
    const approval = { decisions: { toolu_A: true }, messageId: 'approval' };
    await expect(conversation.resume(thanks)).rejects.toMatchObject({ code: 'CALLS_PENDING' });
    await conversation.resume(approval);
    await conversation.resume(approval);
    await conversation.wait();
    await conversation.resume(thanks);

    expect(await conversation.wait()).toMatchObject({ text: 'You are welcome.' });
    expect(effects.read()).toEqual(['main refund A']);
  });
});

describe('messages() of a workflow that was ended from outside', () => {
  const UNKNOWN = expect.stringContaining('outcome unknown');
  const NOT_RUN = expect.stringContaining('did not run');
  const happened = (effect: string) => until(() => effects.read().includes(effect));
  const stored = (conversation: Conversation, text: string) =>
    until(async () => (await temporal.stored(conversation)).includes(text));

  /** Starts a conversation from them, and gives the last result that Claude then has for each call. */
  async function carriedOn(conversation: Conversation) {
    const messages = await conversation.messages();
    claude.play([reply('Carrying on.')]);
    const next = await temporal.start({}, { messages });
    expect(await next.result()).toMatchObject({ text: 'Carrying on.' });
    const blocks = claude.requests.at(-1).messages.flatMap(({ content }: any) => content);
    const results = blocks.filter(({ type }: any) => type === 'tool_result');
    return Object.fromEntries(results.map((block: any) => [block.tool_use_id, block.content]));
  }

  test.each([false, true])(
    'has the call that ended beside one that ran on (compact: %s)',
    async (compact) => {
      claude.play([reply(use('ship', 'A'), use('pay', 'B'), use('pay', 'C'), use('ship', 'D'))]);
      await temporal.worker('main', { bank: true, concurrency: 2 });
      const conversation = await temporal.start({ compact });
      await happened('main pay C');
      await terminate(conversation);

      expect(await carriedOn(conversation)).toEqual({
        toolu_A: 'ship A by main',
        toolu_B: UNKNOWN,
        toolu_C: UNKNOWN,
        toolu_D: NOT_RUN,
      });
    },
  );

  test('has a result that no worker of the workflow had seen yet', async () => {
    claude.play([reply(use('pay', 'A'), use('pay', 'B'))]);
    const pool = `${temporal.taskQueue}-pool`;
    const [main] = await Promise.all([
      temporal.worker('main', { bank: true }),
      temporal.worker('pool', { bank: true, taskQueue: pool, toolsOnly: true }),
    ]);
    const conversation = await temporal.start({ toolQueues: { pay: pool } });
    await Promise.all([happened('pool pay A'), happened('pool pay B')]);
    await main.stop();
    appendFileSync(effects.file, 'finish A\n');
    await stored(conversation, 'paid A');
    await terminate(conversation);
    await temporal.worker('second', { bank: true });

    expect(await carriedOn(conversation)).toEqual({ toolu_A: 'paid A', toolu_B: UNKNOWN });
  });

  test('ends the calls that were open at a pause for approval', async () => {
    claude.play([
      reply(use('ship', 'A'), use('report', 'B'), use('ask_bank', 'C'), use('refund', 'D')),
    ]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start();
    await conversation.wait();
    await terminate(conversation);

    expect(await carriedOn(conversation)).toEqual({
      toolu_A: 'ship A by main',
      toolu_B: UNKNOWN,
      toolu_C: UNKNOWN,
      toolu_D: NOT_RUN,
    });
  });

  test('has a background result that came during a request, and keeps what a summary replaced', async () => {
    const long = reply('Hello. '.repeat(600));
    claude.play([
      { ...long, usage: { ...long.usage, input_tokens: 5000 } },
      reply('They said hello.'),
      reply(use('report', 'A'), use('report', 'B')),
      () => new Promise(() => undefined),
    ]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ keepOpenMs, compact: { atTokens: 4000 } });
    await conversation.wait();
    await conversation.resume({ message: 'Two reports.' });
    await until(() => claude.requests.length === 4);
    appendFileSync(effects.file, 'finish A\n');
    await stored(conversation, 'report A is ready');
    await terminate(conversation);

    expect(await carriedOn(conversation)).toEqual({
      toolu_A: 'report A is ready',
      toolu_B: UNKNOWN,
    });
    expect(claude.requests.at(-1).messages.slice(0, 3)).toMatchObject([
      { content: 'Hello' },
      { role: 'assistant' },
      { content: 'Two reports.' },
    ]);
  });

  test('ends the open calls of a cancelled one too', async () => {
    claude.play([reply(use('ship', 'A'), use('ask_bank', 'B'), use('refund', 'C'))]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start();
    await conversation.wait();
    await conversation.cancel();
    await rejection(conversation.result());

    expect(await carriedOn(conversation)).toEqual({
      toolu_A: 'ship A by main',
      toolu_B: UNKNOWN,
      toolu_C: NOT_RUN,
    });
  });
});
