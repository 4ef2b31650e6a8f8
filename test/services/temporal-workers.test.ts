import { appendFileSync } from 'node:fs';
import { Client } from '@temporalio/client';
import { postgresLedger } from 'toolhost/postgres';
import { openConversation, startConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { ask, rejection, sleep } from '../support/conversation';
import { runExample } from '../support/processes';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { usePostgres } from './support/postgres';
import { useTemporal } from './support/temporal';

const temporal = useTemporal();
const postgres = usePostgres();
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

test('a worker that shuts down finishes its tools, and hands an idempotent one to the next', async () => {
  claude.play([reply(use('pay', 'A'), use('index', 'B')), reply('Done.')]);
  const first = await temporal.worker('first', { bank: true, hang: ['index'] });
  const heartbeatTimeoutMs = 6000;
  const conversation = await temporal.start({ heartbeatTimeoutMs });
  await Promise.all([happened('first pay A'), happened('first index B')]);

  const stopped = first.stop('SIGTERM');
  await temporal.worker('second', { bank: true });
  await happened('second index B');
  // Long enough for the call to count as lost, if its heartbeats had ended with the shutdown.
  await sleep(heartbeatTimeoutMs);
  appendFileSync(effects.file, 'finish A\n');
  await stopped;

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(effects.read().filter((line) => line.startsWith('second'))).toEqual(['second index B']);
  expect(resultsIn(claude.requests[1])).toEqual(['paid A', 'index B by second']);
});

test('an approved idempotent call also runs again after a shutdown if the workers share a ledger', async () => {
  const { url, pool } = await postgres.database();
  await postgresLedger(pool).setup();
  claude.play([reply(use('close', 'A')), reply('Done.')]);
  const settings = { databaseUrl: url, timeoutMs: 10_000 };
  const first = await temporal.worker('first', { ...settings, hang: ['close'] });
  const conversation = await temporal.start();
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_A: true } });
  await happened('first close A');

  await first.stop('SIGTERM');
  await temporal.worker('second', settings);

  await conversation.result();
  expect(resultsIn(claude.requests[1])).toEqual(['close A by second']);
  expect(effects.read()).toEqual(['first close A', 'first aborted A', 'second close A']);
  expect((await pool.query('SELECT result FROM toolhost_ledger')).rows).toMatchObject([
    { result: { outcome: 'ok' } },
  ]);
});

test('wait outlasts a gap between workers, and its signal ends it during one', async () => {
  const lost: string[] = [];
  let asked = 0;
  const client = new Client({
    connection: temporal.client.connection,
    interceptors: {
      workflow: [
        {
          query(input, next) {
            asked += 1;
            return next(input).catch((error) => {
              lost.push(`${input.workflowExecution.workflowId} ${error.cause.message}`);
              throw error;
            });
          },
        },
      ],
    },
  });
  const start = (workflowId: string) =>
    startConversation(client, ask(), { taskQueue: temporal.taskQueue, workflowId });
  claude.play([reply(use('refund', 'A')), reply('Done.')]);
  const first = await temporal.worker('first');
  const begun = await start('begun');
  await begun.wait();
  await first.stop('SIGKILL');
  const fresh = await start('fresh');

  const controller = new AbortController();
  asked = 0;
  const aborted = rejection(begun.wait({ signal: controller.signal }));
  await until(() => asked > 0);
  controller.abort();
  expect(await aborted).toBe(controller.signal.reason);
  await until(() => lost.length > 0);
  expect(lost.splice(0)).toEqual([expect.stringContaining('CANCELLED')]);

  const waits = Promise.all([begun.wait(), fresh.wait()]);
  const hasLost = (id: string) => lost.some((line) => line.startsWith(id));
  await Promise.race([waits, until(() => hasLost('begun') && hasLost('fresh'))]);
  await temporal.worker('second');
  expect(await waits).toMatchObject([{ status: 'needs_approval' }, { status: 'done' }]);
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
    temporal.worker('pool', { taskQueue: pool, toolsOnly: true, timeoutMs: 3_600_000 }),
  ]);
  const conversation = await temporal.start({ toolQueues: { index: pool, refund: pool } });
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_C: true } });

  expect(await conversation.result()).toMatchObject({ status: 'done' });
  expect(effects.read().sort()).toEqual(['main ship A', 'pool index B', 'pool refund C']);
  // Temporal must not give up on a call before the pool's own host would.
  const routed = (await temporal.history(conversation))
    .events!.map((event) => event.activityTaskScheduledEventAttributes)
    .filter((activity) => activity?.taskQueue?.name === pool);
  expect(
    Math.min(...routed.map((one) => Number(one!.startToCloseTimeout!.seconds))),
  ).toBeGreaterThan(3600);
  expect(routed).toHaveLength(3);
});

test("a host on another queue runs no tool without the safeguards that the workflow's host has for it", async () => {
  const names = ['wire', 'withdraw', 'link'];
  claude.play([
    reply(...names.map((name) => toolUse(name, {}, `toolu_${name}`)), use('ship', 'A')),
    reply('Done.'),
  ]);
  const pool = `${temporal.taskQueue}-pool`;
  const [, tools] = await Promise.all([
    temporal.worker('main', { bank: true, isAudited: true }),
    temporal.worker('pool', { bank: 'unguarded', taskQueue: pool, toolsOnly: true }),
  ]);
  const toolQueues = Object.fromEntries([...names, 'ship'].map((name) => [name, pool]));
  const conversation = await temporal.start({ workflowId: 'routed', toolQueues });
  await conversation.result();

  const refused = 'Error: The call did not run: its worker is not set up for it.';
  expect(resultsIn(claude.requests[1])).toEqual([refused, refused, refused, 'ship A by pool']);
  expect(tools.output).toContain(
    "wire has needsApproval on the workflow's queue, but not on the queue that runs it. Give the tool the same needsApproval on both hosts.",
  );
  // The pool's host has no onCall, so the workflow's host hears of its calls.
  expect(effects.read().toSorted()).toEqual([
    'onCall routed toolu_A ok',
    ...names.toSorted().map((name) => `onCall routed toolu_${name} error`),
    'pool ship A',
  ]);
  expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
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
