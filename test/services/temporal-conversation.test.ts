import { setTimeout as sleep } from 'node:timers/promises';
import { openConversation } from 'toolhost/temporal';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const temporal = useTemporal();
const { claude, effects } = temporal;
const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const keepOpenMs = 3_600_000;
const refusal = (code: string, words: string) => ({
  code,
  message: expect.stringContaining(words),
});

test('an update that does not fit is refused, and leaves nothing in the history', async () => {
  claude.play([reply(use('refund', 'A'), use('refund', 'B')), reply('Done.')]);
  await temporal.worker('main');
  const conversation = await temporal.start();
  expect((await conversation.wait()).pending).toHaveLength(2);
  const refused = (continuation: any) => expect(conversation.resume(continuation)).rejects;

  await refused({ decisions: { toolu_A: 'yes' } }).toThrow('A decision is true, false or');
  await refused({ decisions: { toolu_A: undefined } }).toThrow('A decision is true, false or');
  await refused({ decisions: new Map([['toolu_A', true]]) }).toThrow('must be a plain object');
  await refused({ decisions: { toolu_Z: true } }).toMatchObject(
    refusal('NO_SUCH_CALL', 'No call with the id "toolu_Z"'),
  );
  await refused({ decision: { toolu_A: true } }).toThrow('resume takes');
  await refused({ pending: 'approve' }).toThrow(TypeError);
  await refused({ message: 'Never mind.' }).toMatchObject(
    refusal('CALLS_PENDING', 'Calls are still pending'),
  );
  // Whoever goes round the handle meets the same checks.
  const direct = temporal.client.workflow
    .getHandle(conversation.workflowId)
    .executeUpdate('toolhost.resume', { args: [{ decisions: { toolu_A: 'yes' } }] });
  expect((await rejection(direct)).cause.message).toContain('A decision is true, false or');
  expect(await temporal.stored(conversation)).not.toContain('toolhost.resume');

  await conversation.resume({ decisions: { toolu_A: { approved: true, input: { order: 'A2' } } } });
  await refused({ decisions: { toolu_A: false } }).toMatchObject(
    refusal('NO_SUCH_CALL', 'already settled'),
  );
  await conversation.wait();
  await conversation.resume({ message: 'Never mind.', pending: 'decline' });

  expect(await conversation.wait()).toMatchObject({ status: 'done', pending: [] });
  expect(await temporal.stored(conversation)).toContain('toolhost.resume');
  expect(effects.read()).toEqual(['main refund A2']);
  expect(claude.requests[1].messages.at(-1).content).toBe('Never mind.');
});

test('while one approved call runs, another decision is taken, but nothing else', async () => {
  claude.play([reply(use('close', 'A'), use('refund', 'B')), reply('Done.')]);
  const first = await temporal.worker('first', { hang: ['close'] });
  const conversation = await temporal.start();
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_A: true } });
  await until(() => effects.read().length > 0);

  expect(await conversation.status()).toMatchObject({
    status: 'running',
    pending: [{ id: 'toolu_B' }],
  });
  for (const continuation of [{ message: 'Hello?' }, { decisions: {} }, {}])
    await expect(conversation.resume(continuation)).rejects.toMatchObject(
      refusal('RUNNING', 'is running'),
    );
  await conversation.resume({ decisions: { toolu_B: true } });
  await first.stop('SIGTERM');
  await temporal.worker('second');

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(resultsIn(claude.requests[1])).toEqual(['close A by second', 'refund B by second']);
});

test('an approval in time stands, however long the call before it runs', async () => {
  claude.play([reply(use('close', 'A'), use('refund', 'B')), reply('Done.')]);
  const host = { approvalTimeoutMs: 8000 };
  const first = await temporal.worker('first', { hang: ['close'], host });
  const conversation = await temporal.start();
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_A: true } });
  await until(() => effects.read().length > 0);
  await conversation.resume({ decisions: { toolu_B: true } });
  await sleep(host.approvalTimeoutMs);
  await first.stop('SIGTERM');
  await temporal.worker('second', { host });

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(resultsIn(claude.requests[1])).toEqual(['close A by second', 'refund B by second']);
  expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
});

test('a chat stays open for messages, and for more turns after max_turns', async () => {
  claude.play([reply('Hi.'), reply(use('ship', 'A')), reply('Shipped.')]);
  await temporal.worker('main');
  const conversation = await temporal.start({ keepOpenMs, maxTurns: 1 });
  expect(await conversation.wait()).toMatchObject({ status: 'done', text: 'Hi.' });
  await expect(conversation.resume({ message: ' ' })).rejects.toThrow('blank');

  await conversation.resume({ message: 'Ship A.' });
  expect(await conversation.wait()).toMatchObject({ status: 'max_turns' });
  await conversation.resume();

  expect(await conversation.wait()).toMatchObject({
    status: 'done',
    text: 'Shipped.',
    usage: { input_tokens: 30, output_tokens: 15 },
  });
  expect((await conversation.messages()).slice(0, -1)).toEqual(claude.requests[2].messages);
  // A pause must not make a worker fetch the whole transcript again.
  expect(new Set((await temporal.stored(conversation)).match(/"edition":\d+/g)).size).toBe(1);
});

test('a chat closes once nothing has come for keepOpenMs', async () => {
  claude.play([reply('Hi.')]);
  await temporal.worker('main');
  const conversation = await temporal.start({ keepOpenMs: 1 });
  expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Hi.' });
  await expect(conversation.resume({ message: 'Still there?' })).rejects.toMatchObject(
    refusal('CLOSED', 'has closed'),
  );
});

test('an outage is retried, and a refused request can be resumed with other params', async () => {
  claude.play([reply(use('ship', 'A')), apiError(529), apiError(404), reply('Done.')]);
  await temporal.worker('main');
  const conversation = await temporal.start({ keepOpenMs }, { stop_sequences: ['END'] });
  expect(await conversation.wait()).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('404'),
  });

  await conversation.resume({ params: { model: 'claude-opus-5-6', stop_sequences: undefined } });

  expect(await conversation.wait()).toMatchObject({ status: 'done' });
  const { stop_sequences: removed, ...kept } = claude.requests[2];
  expect(removed).toEqual(['END']);
  expect(claude.requests[3]).toEqual({ ...kept, model: 'claude-opus-5-6' });
  expect(effects.read()).toEqual(['main ship A']);
});

test("the API's advice on retries is obeyed", async () => {
  const advised = (status: number, headers: Record<string, string>) =>
    new Response(apiError(status).body, { status, headers });
  await temporal.worker('main');
  const inTwoMinutes = new Date(Date.now() + 125_000).toUTCString();
  for (const [name, value] of [
    ['retry-after', '120'],
    ['retry-after-ms', '120000'],
    ['retry-after', inTwoMinutes],
  ] as const) {
    claude.play([advised(429, { [name]: value })]);
    const workflow = temporal.client.workflow.getHandle((await temporal.start()).workflowId);
    const activity = await until(async () =>
      (await workflow.describe()).raw.pendingActivities!.find(({ lastFailure }) => lastFailure),
    );
    expect(Number(activity!.currentRetryInterval!.seconds)).toBeGreaterThan(100);
    await workflow.terminate();
  }

  claude.play([
    advised(400, { 'x-should-retry': 'true' }),
    advised(529, { 'x-should-retry': 'false' }),
  ]);
  expect((await (await temporal.start()).wait()).error).toContain('529');
  expect(claude.requests).toHaveLength(5);
});

test('a request that runs out of attempts loses no work, while open or once closed', async () => {
  const outage = () => Array.from({ length: 7 }, () => apiError(529));
  claude.play([reply(use('ship', 'A')), ...outage(), reply('Shipped A.')]);
  await temporal.worker('main', { hurried: true });
  const failed = { status: 'failed', error: expect.stringContaining('529') };
  const open = await temporal.start({ keepOpenMs });
  expect(await open.wait()).toMatchObject(failed);
  expect(claude.requests).toHaveLength(8);
  await open.resume();
  expect(await open.wait()).toMatchObject({ status: 'done', text: 'Shipped A.' });
  expect(claude.requests.at(-1)).toEqual(claude.requests[1]);

  claude.play([reply(use('ship', 'B')), ...outage(), reply('Shipped B.')]);
  const closed = await temporal.start();
  await rejection(closed.result());
  expect(await closed.status()).toMatchObject(failed);
  const next = await temporal.start({}, { messages: await closed.messages() });
  expect(await next.result()).toMatchObject({ status: 'done', text: 'Shipped B.' });
  expect(claude.requests.at(-1)).toEqual(claude.requests.at(-2));
  expect(effects.read()).toEqual(['main ship A', 'main ship B']);
});

test('a conversation that was cancelled or terminated says so, with nothing pending', async () => {
  const terminate = ({ workflowId }: { workflowId: string }) =>
    temporal.client.workflow.getHandle(workflowId).terminate('Stuck.');
  const terminated = {
    status: 'failed',
    pending: [],
    error: 'Temporal ended the workflow: Stuck.',
  };
  const unserved = await temporal.start();
  await terminate(unserved);
  expect(await unserved.wait()).toMatchObject(terminated);

  claude.play([reply(use('refund', 'A')), reply(use('refund', 'B'))]);
  await temporal.worker('main');
  const cancelled = await temporal.start();
  await cancelled.wait();
  await cancelled.cancel();
  await rejection(cancelled.result());
  expect(await cancelled.wait()).toMatchObject({ status: 'cancelled', pending: [] });

  const waiting = await temporal.start();
  const { usage } = await waiting.wait();
  await terminate(waiting);
  expect(await waiting.status()).toMatchObject({ ...terminated, usage });
  expect(await waiting.wait()).toMatchObject(terminated);
  expect((await rejection(waiting.result())).cause.name).toBe('TerminatedFailure');
});

test("tools get the owner's context, and only the owner can open the conversation", async () => {
  claude.play([reply(toolUse('whoami', {}, 'toolu_1')), reply('Done.')]);
  await temporal.worker('main', { hasPrincipal: true });
  const { workflowId } = await temporal.start({ context: { userId: 'u1' } });
  const open = (principal?: string) => openConversation(temporal.client, workflowId, { principal });

  await expect(open('u2')).rejects.toMatchObject(
    refusal('NOT_OWNER', 'does not belong to that principal'),
  );
  await expect(open()).rejects.toMatchObject(refusal('NOT_OWNER', 'has an owner'));
  const conversation = await open('u1');
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_1: { approved: true, by: 'u9' } } });
  await conversation.result();

  expect(JSON.parse(resultsIn(claude.requests[1])[0]!)).toEqual({
    context: { userId: 'u1' },
    approval: { approved: true, by: 'u9' },
  });
});

test('MCP tokens reach Claude and stay out of the history', async () => {
  claude.play([reply('Done.')]);
  await temporal.worker('main');
  const server = { type: 'url', name: 'docs', url: 'https://docs.example.com/mcp' };
  await expect(
    temporal.start({}, { mcp_servers: [{ ...server, authorization_token: 'secret' }] }),
  ).rejects.toThrow('give toolhostActivities an mcpToken');

  const conversation = await temporal.start(
    { context: { userId: 'u1' } },
    { mcp_servers: [server] },
  );
  await conversation.result();

  expect(claude.requests[0].mcp_servers).toEqual([
    { ...server, authorization_token: 'token-of-u1-for-docs' },
  ]);
  const history = await temporal.stored(conversation);
  expect(history).toContain(server.url);
  expect(history).not.toContain('token-of');
});

test.each([
  [2, 2],
  ['Infinity', 6],
] as const)('with a concurrency of %s, %i calls run side by side', async (concurrency, most) => {
  claude.play([reply(...'ABCDEF'.split('').map((order) => use('ship', order))), reply('Done.')]);
  await temporal.worker('main', { concurrency });
  const conversation = await temporal.start();
  await conversation.result();

  let open = 0;
  const scheduled = (await temporal.history(conversation)).events!.map((event) => {
    if (event.activityTaskScheduledEventAttributes) open += 1;
    if (event.activityTaskCompletedEventAttributes) open -= 1;
    return open;
  });
  expect(Math.max(...scheduled)).toBe(most);
});

test('a host with a ledger works, and a call waits while that is down', async () => {
  claude.play([reply(use('refund', 'A')), reply('Done.')]);
  await temporal.worker('main', { ledgerFailures: 2 });
  const conversation = await temporal.start();
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_A: true } });
  await conversation.result();

  expect(await temporal.stored(conversation)).toContain('The ledger is down.');
  expect(effects.read()).toEqual(['main refund A']);
  expect(resultsIn(claude.requests[1])).toEqual(['refund A by main']);
});

test("a developer's mistake is named, at the start if it can be", async () => {
  await expect(temporal.start({ maxTurns: 0 })).rejects.toThrow('maxTurns must be');
  await expect(temporal.start({ keepOpenMs: Infinity })).rejects.toThrow('keepOpenMs must be');
  await expect(temporal.start({ keepopenMs: 1 } as never)).rejects.toThrow(
    'there is no option "keepopenMs". Use keepOpenMs.',
  );
  await expect(temporal.start({}, { messages: undefined })).rejects.toThrow("the SDK's params");

  await temporal.worker('main');
  const misrouted = await temporal.start({ toolQueues: { shipp: 'pool' } });
  await expect(misrouted.wait({ timeout: 1 } as never)).rejects.toThrow('no option "timeout"');
  await expect(
    openConversation(temporal.client, misrouted.workflowId, { owner: 'u1' } as never),
  ).rejects.toThrow('no option "owner"');
  expect((await misrouted.wait()).error).toContain('toolQueues names "shipp"');
  expect((await rejection(misrouted.result())).cause.message).toContain('toolQueues names');

  // A child workflow gets the same checks, without startConversation.
  for (const [input, words] of [
    [ask(), "the SDK's params"],
    [{ params: ask(), maxturns: 1 }, 'no option "maxturns"'],
  ] as const) {
    const direct = temporal.client.workflow.execute('toolhostConversation', {
      workflowId: 'direct',
      taskQueue: temporal.taskQueue,
      args: [input],
    });
    expect((await rejection(direct)).cause.message).toContain(words);
  }
});

test("an app's own workflow can start a conversation as its child", async () => {
  claude.play([reply(use('ship', 'A')), reply('Shipped.')]);
  await temporal.worker('main');
  const options = {
    workflowId: 'parent',
    taskQueue: temporal.taskQueue,
    args: [{ params: ask() }],
  };
  expect(await temporal.client.workflow.execute('parent', options)).toBe('Shipped.');
  expect(effects.read()).toEqual(['main ship A']);
});
