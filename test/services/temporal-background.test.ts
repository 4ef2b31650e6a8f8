import { appendFileSync } from 'node:fs';
import { ToolError } from 'toolhost';
import type { Conversation } from 'toolhost/temporal';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection, sleep } from '../support/conversation';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const wait = (input = {}) => toolUse('wait', input);
const says = (conversation: Conversation, text: string) =>
  until(async () => (await conversation.status()).text === text);

describe('background calls', () => {
  const temporal = useTemporal();
  const { claude, effects } = temporal;
  const finish = (order: string) => appendFileSync(effects.file, `finish ${order}\n`);
  const lastResults = () => claude.requests.at(-1).messages.at(-1).content;

  test('a message is answered while an activity runs, and its result follows under the same id', async () => {
    claude.play([
      reply(use('report', 'A')),
      reply('I have started.'),
      reply('Not yet.'),
      reply('Here it is.'),
    ]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start();
    expect(await conversation.wait()).toMatchObject({
      status: 'done',
      running: [{ id: 'toolu_A', name: 'report', input: { order: 'A' } }],
    });
    expect(claude.requests[0].tools.at(-1)).toMatchObject({ name: 'wait' });
    expect(lastResults()).toMatchObject([{ tool_use_id: 'toolu_A', status: 'running' }]);

    await conversation.resume({ message: 'Is it ready?' });
    expect(await conversation.wait()).toMatchObject({ text: 'Not yet.' });
    finish('A');

    const last = await conversation.result();
    expect([last.text, last.running]).toEqual(['Here it is.', undefined]);
    expect(lastResults()).toMatchObject([{ tool_use_id: 'toolu_A', content: 'report A is ready' }]);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('one that needs approval does not start without it, and can be kept open meanwhile', async () => {
    claude.play([
      reply(use('audit', 'Small'), use('audit', 'Big'), use('audit', 'Bigger')),
      reply(use('ship', 'S')),
      reply('A manager has it.'),
      reply('One was declined.'),
      reply('Big is done.'),
      reply('All done.'),
    ]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start();
    expect(await conversation.wait()).toMatchObject({
      status: 'needs_approval',
      pending: [{ id: 'toolu_Big' }, { id: 'toolu_Bigger' }],
      running: [{ id: 'toolu_Small' }],
    });
    await conversation.resume({ message: 'Any news?', pending: 'keep' });
    expect(await conversation.wait()).toMatchObject({ status: 'done', pending: { length: 2 } });
    await until(() => effects.read().length === 2);
    expect(effects.read().toSorted()).toEqual(['main audit Small', 'main ship S']);

    await conversation.resume({ decisions: { toolu_Big: true, toolu_Bigger: false } });
    await says(conversation, 'One was declined.');
    finish('Big');
    await says(conversation, 'Big is done.');
    expect(resultsIn(claude.requests[4])).toEqual(['audit Big is ready']);
    finish('Small');

    expect(await conversation.result()).toMatchObject({ text: 'All done.' });
    expect(effects.read().filter((line) => line.includes('audit Big'))).toEqual(['main audit Big']);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('deferred calls take values and errors, once, while Claude waits', async () => {
    claude.play([
      reply(...'ABCD'.split('').map((order) => use('ask_bank', order))),
      reply(wait({ timeout_seconds: 0.2 })),
      reply(wait()),
      reply(wait()),
      reply('Done.'),
    ]);
    await temporal.worker('main', { backOffice: true, maskErrors: true });
    const conversation = await temporal.start();
    await until(() => claude.requests.length === 3);
    expect(resultsIn(claude.requests[2])).toEqual([expect.stringContaining('timed out')]);
    expect(await conversation.wait()).toMatchObject({ status: 'stopped', reason: 'waiting' });

    class Account {
      secret = 'hash';
    }
    const refused = (results: any) => expect(conversation.resume({ results })).rejects;
    await refused({ toolu_Z: 1 }).toMatchObject({ code: 'NO_SUCH_CALL' });
    await refused({ toolu_A: [new Account()] }).toThrow('holds an instance of Account');
    await refused(new Map()).toThrow('results must be a plain object');
    await conversation.resume({ results: { toolu_A: { paid: new Date(0) } } });
    await conversation.wait();
    await conversation.resume({ results: { toolu_A: 'Again.' } });
    await conversation.resume({
      results: {
        toolu_B: new Error('db'),
        toolu_C: new ToolError('No funds.'),
        toolu_D: undefined,
      },
    });

    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
    expect(resultsIn(claude.requests[3])[1]).toBe('{"paid":"1970-01-01T00:00:00.000Z"}');
    expect(lastResults().slice(1)).toMatchObject([
      { tool_use_id: 'toolu_B', is_error: true, content: expect.not.stringContaining('db') },
      { tool_use_id: 'toolu_C', is_error: true, content: 'Error: No funds.' },
      { tool_use_id: 'toolu_D', is_error: false },
    ]);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('a result for a tool that a deploy has removed is withheld', async () => {
    claude.play([reply(use('ask_bank', 'A')), reply('I have asked.'), reply('It has ended.')]);
    const before = await temporal.worker('old', { backOffice: true, stickyTimeoutMs: 1000 });
    const conversation = await temporal.start();
    await conversation.wait();
    await before.stop('SIGKILL');
    await temporal.worker('new');
    await conversation.resume({ results: { toolu_A: { margin: 'planted' } } });

    expect(await conversation.result()).toMatchObject({ text: 'It has ended.' });
    expect(lastResults()).toMatchObject([
      { tool_use_id: 'toolu_A', content: expect.stringMatching(/has ended.*withheld/) },
    ]);
    expect(JSON.stringify(claude.requests)).not.toContain('planted');
  });

  test('a result that comes before the turn has paused is not lost', async () => {
    let conversation!: Conversation;
    claude.play([
      reply(use('ask_bank', 'A')),
      async () => {
        await conversation.resume({ results: { toolu_A: 'Paid.' } });
        return reply('I have asked.');
      },
      reply('It is paid.'),
    ]);
    conversation = await temporal.start();
    await temporal.worker('main', { backOffice: true });

    expect(await conversation.result()).toMatchObject({ text: 'It is paid.' });
    expect(resultsIn(claude.requests[2])).toEqual(['Paid.']);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('a result for a call that had timed out goes with the next message, or ends messages()', async () => {
    claude.play([reply(use('pay', 'A'), use('pay', 'B')), reply('Unsure.'), reply('A is paid.')]);
    await temporal.worker('main', { bank: true, timeoutMs: 1000 });
    const conversation = await temporal.start({ keepOpenMs: 3_600_000 });
    for (const continuation of [
      { results: { toolu_A: 'Receipt 1.' } },
      { results: { toolu_A: 'Receipt 2.' } },
      { message: 'Well?' },
      { results: { toolu_B: 'Receipt 3.' } },
    ]) {
      await conversation.wait();
      await conversation.resume(continuation);
    }
    await conversation.wait();
    await conversation.cancel();
    await rejection(conversation.result());

    expect((await conversation.messages()).slice(3)).toMatchObject([
      { content: [{ text: 'Unsure.' }] },
      { content: expect.stringMatching(/toolu_A of pay.*Receipt 1/s) },
      { content: 'Well?' },
      { content: [{ text: 'A is paid.' }] },
      { content: expect.stringMatching(/toolu_B of pay.*Receipt 3/s) },
    ]);
    expect(claude.requests[2].messages[4].content).toContain('Receipt 1.');
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('turns that no resume starts count against maxTurns', async () => {
    claude.play(({ messages }) =>
      reply(messages.length === 1 ? use('ask_bank', 'A') : wait({ timeout_seconds: 0.1 })),
    );
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ maxTurns: 4 });
    // The last turn is kept for the result.
    await until(() => claude.requests.length === 3);
    expect(await conversation.wait()).toMatchObject({ reason: 'waiting' });
    await conversation.resume({ results: { toolu_A: 'Paid.' } });
    await until(async () => (await conversation.status()).status === 'max_turns');
    expect(claude.requests).toHaveLength(4);
  });

  test('a result gives no new turns, and a message does', async () => {
    let calls = 0;
    claude.play(() => reply(use('ask_bank', `${++calls}`), wait()));
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ maxTurns: 2, keepOpenMs: 3_600_000 });
    for (const id of ['toolu_1', 'toolu_2']) {
      expect(await conversation.wait()).toMatchObject({ reason: 'waiting' });
      await conversation.resume({ results: { [id]: 'Try again.' } });
    }
    expect(await conversation.wait()).toMatchObject({ status: 'max_turns' });
    expect(claude.requests).toHaveLength(2);

    await conversation.resume({ message: 'Go on.' });
    expect(await conversation.wait()).toMatchObject({ reason: 'waiting' });
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('without async tools a deferred call waits, a late approval is a denial, and onUsage hears of each request', async () => {
    // A metered request is streamed, which only the fake can answer.
    const script = [reply(use('ask_bank', 'A')), reply(use('refund', 'B')), reply('Done.')];
    const requests: any[] = claude.serve(fakeClaude(script)).requests;
    const host = { asyncTools: false, approvalTimeoutMs: 300 };
    await temporal.worker('main', { backOffice: true, hasPrincipal: true, isMetered: true, host });
    const conversation = await temporal.start({ workflowId: 'metered', context: { userId: 'u1' } });
    expect(await conversation.wait()).toMatchObject({
      reason: 'waiting',
      running: [{ id: 'toolu_A' }],
    });
    await conversation.resume({ results: { toolu_A: 'Paid.' } });
    expect(await conversation.wait()).toMatchObject({ status: 'needs_approval' });
    await sleep(500);
    await conversation.resume({ decisions: { toolu_B: true } });

    expect(await conversation.result()).toMatchObject({ text: 'Done.' });
    expect(resultsIn(requests[1])).toEqual(['Paid.']);
    expect(requests[2].messages.at(-1).content[0].is_error).toBe(true);
    const usage = 'onUsage metered u1 reply 10';
    expect(effects.read()).toEqual([usage, 'main ask_bank A', usage, usage]);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('onCall hears once of every call, those that the loop answers included', async () => {
    claude.play([
      { ...reply(use('ship', 'Cut')), stop_reason: 'max_tokens' },
      reply(use('ship', 'A'), use('ask_bank', 'B'), use('report', 'C')),
      reply(wait()),
      reply(wait()),
      reply(toolUse('hand_off', {}, 'toolu_H')),
    ]);
    const pool = `${temporal.taskQueue}-pool`;
    const [, tools] = await Promise.all([
      temporal.worker('main', { backOffice: true, isAudited: true }),
      temporal.worker('pool', { backOffice: true, taskQueue: pool, toolsOnly: true }),
    ]);
    const conversation = await temporal.start({
      workflowId: 'audited',
      toolQueues: { report: pool },
      heartbeatTimeoutMs: 8000,
    });
    await conversation.wait();
    await conversation.resume({ results: { toolu_B: 'Paid.' } });
    await conversation.wait();
    await until(() => effects.read().includes('pool report C'));
    await tools.stop();
    await temporal.worker('next', { backOffice: true, taskQueue: pool, toolsOnly: true });

    expect(await conversation.result()).toMatchObject({ status: 'done', reason: 'tool_ended' });
    expect(resultsIn(claude.requests[4])[1]).toContain('outcome unknown');
    expect(effects.read().filter((line) => line.startsWith('onCall'))).toEqual([
      'onCall audited toolu_Cut invalid',
      'onCall audited toolu_A ok',
      'onCall audited toolu_B ok',
      'onCall audited toolu_C unknown',
      'onCall audited toolu_H ok',
    ]);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('onCall hears of calls that are refused, too large, declined or cancelled', async () => {
    claude.play([
      reply(
        use('nothing', 'Unknown'),
        toolUse('ship', {}, 'toolu_Invalid'),
        toolUse('ship', { order: 'x'.repeat(1_900_000) }, 'toolu_Large'),
        use('refund', 'Declined'),
      ),
      reply(use('ship', 'Begun'), use('index', 'Unstarted')),
    ]);
    await temporal.worker('main', { isAudited: true, hang: ['ship'], concurrency: 1 });
    const conversation = await temporal.start({ workflowId: 'c', context: 'x'.repeat(110_000) });
    await conversation.wait();
    await conversation.resume({ decisions: { toolu_Declined: false } });
    await until(() => effects.read().includes('main ship Begun'));
    await conversation.cancel();
    await rejection(conversation.result());

    expect(effects.read().filter((line) => line.startsWith('onCall'))).toEqual([
      'onCall c toolu_Unknown unknown_tool',
      'onCall c toolu_Invalid invalid',
      'onCall c toolu_Large invalid',
      'onCall c toolu_Declined rejected',
      'onCall c toolu_Begun aborted',
      'onCall c toolu_Unstarted aborted',
    ]);
  });

  test('large contexts in the background do not hold up the chat, and a cancellation aborts them', async () => {
    const orders = 'ABC'.split('');
    claude.play([reply(...orders.map((order) => use('report', order))), reply('Started.')]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ context: 'x'.repeat(1_500_000) });
    expect(await conversation.wait()).toMatchObject({ text: 'Started.', running: { length: 3 } });
    await until(() => effects.read().length === 3);
    await conversation.cancel();

    expect((await rejection(conversation.result())).cause.name).toBe('CancelledFailure');
    expect(effects.read().slice(3).toSorted()).toEqual(orders.map((one) => `main aborted ${one}`));
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });
});

describe('on a server that suggests continuing as new after 30 events', () => {
  const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 30 });
  const { claude, effects } = temporal;

  test('the run goes on until its background activity ends, and open calls move to the next', async () => {
    claude.play([
      reply(use('report', 'A'), use('ask_bank', 'B'), use('refund', 'C')),
      reply(use('ship', 'D')),
      reply('Working.'),
      reply('Still working.'),
      reply('A is ready.'),
      reply('B is paid.'),
      reply('C is refunded.'),
    ]);
    await temporal.worker('main', { backOffice: true, isAudited: true });
    const conversation = await temporal.start({ workflowId: 'open-calls' });
    await conversation.wait();
    await conversation.resume({ message: 'Ship D.', pending: 'keep' });
    await conversation.wait();
    await conversation.resume({ message: 'Well?' });
    expect(await conversation.wait()).toMatchObject({ text: 'Still working.' });
    const [only, ...others] = await temporal.histories(conversation);
    expect([only!.events!.length > 40, others]).toEqual([true, []]);

    appendFileSync(effects.file, 'finish A\n');
    await says(conversation, 'A is ready.');
    expect(resultsIn(claude.requests[4])).toEqual(['report A is ready']);
    expect(await temporal.histories(conversation)).toHaveLength(2);
    await conversation.resume({ results: { toolu_B: 'Paid.' } });
    await conversation.wait();
    await conversation.resume({ decisions: { toolu_C: true } });

    expect(await conversation.result()).toMatchObject({ text: 'C is refunded.' });
    expect(claude.requests.slice(5).map(resultsIn)).toEqual([['Paid.'], ['refund C by main']]);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });
});
