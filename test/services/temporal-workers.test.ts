import { openConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { runExample } from '../support/processes';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

jest.setTimeout(300_000);
const temporal = useTemporal();
const { claude, effects } = temporal;
const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const happened = (effect: string) => until(() => effects.read().includes(effect));

test('a worker is killed during an approval wait, and a new one finishes the run', async () => {
  claude.play([reply(use('ship', 'A'), use('refund', 'B'), use('ship', 'C')), reply('Done.')]);
  const first = await temporal.worker('first');
  const { workflowId, wait } = await temporal.start();
  const pending = [{ id: 'toolu_B', name: 'refund', input: { order: 'B' } }];
  expect(await wait()).toMatchObject({ status: 'needs_approval', pending });

  await first.stop('SIGKILL');
  await temporal.worker('second');
  const conversation = await openConversation(temporal.client, workflowId);
  expect((await conversation.status()).pending).toEqual(pending);
  await conversation.resume({ decisions: { toolu_B: true } });

  expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
  expect(effects.read()).toEqual(['first ship A', 'second refund B', 'second ship C']);
  expect(claude.requests).toHaveLength(2);
  expect(resultsIn(claude.requests[1])).toEqual([
    'ship A by first',
    'refund B by second',
    'ship C by second',
  ]);
});

test('a worker is killed during two tools, and only the idempotent one runs again', async () => {
  claude.play([
    reply(use('refund', 'A')),
    reply(use('ship', 'B'), use('index', 'C')),
    reply('Done.'),
  ]);
  const first = await temporal.worker('first', { hang: ['ship', 'index'] });
  const conversation = await temporal.start({ heartbeatTimeoutMs: 8000 });
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_A: true } });
  await Promise.all([happened('first ship B'), happened('first index C')]);

  await first.stop('SIGKILL');
  await temporal.worker('second');

  expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
  expect(effects.read().sort()).toEqual([
    'first index C',
    'first refund A',
    'first ship B',
    'second index C',
  ]);
  expect(claude.requests).toHaveLength(3);
  expect(resultsIn(claude.requests[2])).toEqual([
    expect.stringContaining('outcome unknown'),
    'index C by second',
  ]);
});

test('a worker that shuts down aborts its tools, and only the idempotent one runs again', async () => {
  claude.play([reply(use('ship', 'A'), use('index', 'B')), reply('Done.')]);
  const first = await temporal.worker('first', { hang: ['ship', 'index'] });
  const conversation = await temporal.start();
  await Promise.all([happened('first ship A'), happened('first index B')]);

  await first.stop('SIGTERM');
  await temporal.worker('second');

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(effects.read().filter((line) => line.startsWith('second'))).toEqual(['second index B']);
  expect(resultsIn(claude.requests[1])).toEqual([
    expect.stringContaining('may have taken effect'),
    'index B by second',
  ]);
});

test('a request that its worker never finished is sent again by the next', async () => {
  claude.play([() => new Promise(() => undefined), reply('Done.')]);
  const first = await temporal.worker('first');
  const conversation = await temporal.start();
  await until(() => claude.requests.length > 0);

  await first.stop('SIGTERM');
  await temporal.worker('second');

  expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
  expect(claude.requests).toEqual([claude.requests[0], claude.requests[0]]);
});

test('two workers on separate queues serve one run', async () => {
  claude.play([reply(use('ship', 'A'), use('index', 'B'), use('refund', 'C')), reply('Done.')]);
  const pool = `${temporal.taskQueue}-pool`;
  await Promise.all([
    temporal.worker('main'),
    temporal.worker('pool', { taskQueue: pool, toolsOnly: true }),
  ]);
  const conversation = await temporal.start({ toolQueues: { index: pool, refund: pool } });
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_C: true } });

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(effects.read().sort()).toEqual(['main ship A', 'pool index B', 'pool refund C']);
});

test('cancellation reaches ctx.signal, and nothing more starts', async () => {
  claude.play([reply(use('ship', 'A'), use('index', 'B'))]);
  await temporal.worker('main', { hang: ['ship'], concurrency: 1 });
  const conversation = await temporal.start();
  await happened('main ship A');

  await conversation.cancel();

  expect((await rejection(conversation.result())).cause.name).toBe('CancelledFailure');
  expect(effects.read()).toEqual(['main ship A', 'main aborted A']);
  expect((await conversation.status()).status).toBe('cancelled');
  expect(resultsIn({ messages: await conversation.messages() })).toEqual([
    expect.stringContaining('may have taken effect'),
    expect.stringContaining('did not run'),
  ]);
});

test('the example runs', async () => {
  const env = { TEMPORAL_ADDRESS: temporal.address };
  const { code, stdout } = await runExample('temporal', [], { env });
  expect(stdout).toContain('The second worker refunded order A-17.');
  expect(code).toBe(0);
});
