import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { openConversation } from 'toolhost/temporal';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { sleep } from '../support/conversation';
import { blocksOf } from '../support/markdown';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';
import { reenact } from './support/temporal-reenact';

const temporal = useTemporal();
const { claude, effects } = temporal;
const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const FIXTURES = path.join(__dirname, 'fixtures');
const scratch = `${effects.file}.history.json`;

// Conversations that began under an earlier release must go on under this one: never edit these.
// In the "shared-task" ones, an update ran after an activity's result in the same workflow task.
test('every stored history replays', async () => {
  const names = readdirSync(FIXTURES).filter((name) => name.startsWith('history-'));
  expect(names).toContain('history-v1-shared-task.json');
  expect(await temporal.replay(names.map((name) => path.join(FIXTURES, name)))).toEqual([]);
});

// The second release wrote these, each while toolu_A ran in the background, toolu_B was deferred and
// toolu_C awaited approval. A history does not show that an activity has begun, so the server hands
// out those that were under way again.
describe('a conversation of the second release goes on to its final answer', () => {
  // The server decides when a workflow task is scheduled.
  const kindsOf = (events: any[]) =>
    events.filter((one) => !one.workflowTaskScheduledEventAttributes).map((one) => one.eventType);

  async function finish(workflowId: string, fixture: string, deferred: Record<string, string>) {
    const file = path.join(FIXTURES, `history-release2-${fixture}.json.gz`);
    const stored = await reenact(temporal.client, file, workflowId, temporal.taskQueue);
    expect(kindsOf((await temporal.history({ workflowId })).events!)).toEqual(kindsOf(stored));
    claude.play((request) =>
      reply(JSON.stringify(request).includes('report A is ready') ? 'All done.' : 'Noted.'),
    );
    await temporal.worker('today', { backOffice: true, hasPrincipal: true });
    await expect(
      openConversation(temporal.client, workflowId, { principal: 'u2' }),
    ).rejects.toMatchObject({ code: 'NOT_OWNER' });
    const conversation = await openConversation(temporal.client, workflowId, { principal: 'u1' });

    expect(await conversation.wait()).toMatchObject({ pending: [{ id: 'toolu_C' }] });
    await conversation.resume({ decisions: { toolu_C: true } });
    await conversation.wait();
    await conversation.resume({ results: deferred });
    await conversation.wait();
    appendFileSync(effects.file, 'finish A\n');
    await until(async () => (await conversation.status()).text === 'All done.');

    const { status, pending, running } = await conversation.status();
    expect([status, pending, running]).toEqual(['done', [], undefined]);
    expect(await temporal.replay([await temporal.history(conversation)])).toEqual([]);
    const messages = await conversation.messages();
    const blocks = messages.flatMap(({ content }): any => content);
    const ended = blocks.filter(({ type, status }) => type === 'tool_result' && !status);
    return {
      messages,
      results: Object.fromEntries(ended.map((block) => [block.tool_use_id, block.content])),
      ran: effects
        .read()
        .filter((line) => line.startsWith('today'))
        .toSorted(),
    };
  }
  const usual = { toolu_A: 'report A is ready', toolu_B: 'Paid.', toolu_C: 'refund C by today' };

  test('from a pause for approval', async () => {
    const { results, ran } = await finish('open', 'open', { toolu_B: 'Paid.', toolu_E: 'Sent.' });
    expect(results).toEqual({ ...usual, toolu_E: 'Sent.' });
    expect(ran).toEqual(['today refund C', 'today report A']);
  });

  test('from a run that had continued as new', async () => {
    const { results, ran } = await finish('continued', 'continued-1', { toolu_B: 'Paid.' });
    expect(results).toEqual({ ...usual, toolu_D: 'ship D by main', toolu_E: 'ship E by main' });
    expect(ran).toEqual(['today refund C', 'today report A']);
  });

  test('after two summaries, from a reply of which two calls had ended and one still ran', async () => {
    const { messages, results, ran } = await finish('summaries', 'summaries', { toolu_B: 'Paid.' });
    expect(results).toEqual({
      ...usual,
      toolu_D: 'ship D by main',
      toolu_E: 'index E by today',
      toolu_F: 'ship F by main',
    });
    expect(ran).toEqual(['today index E', 'today refund C', 'today report A']);
    expect(messages[0]).toEqual({ role: 'user', content: 'Hello' });
    expect(claude.requests[0].messages[0].content).toContain('They said hello twice.');
  });
});

// Each of these is the first release's history, with one thing changed in a copy of its payloads.
describe('a conversation of the first release', () => {
  function historyWith(from: string, to: string) {
    const text = readFileSync(path.join(FIXTURES, 'history-v1.json'), 'utf8');
    const history = JSON.parse(text, (key, value) =>
      key === 'data' ? btoa(atob(value).replaceAll(from, to)) : value,
    );
    expect(history).not.toEqual(JSON.parse(text));
    return history;
  }

  test.each([
    ['a decision for an id that Claude used twice', 'toolu_E', 'toolu_C'],
    ['calls before a fallback marker', '}],"stop_reason"', '},{"type":"fallback"}],"stop_reason"'],
    ['a first param that is now refused', '"max_tokens"', '"thread":"t","max_tokens"'],
    ['such a param in an update', '"Close E."', '"Close E.","params":{"resumption":"r"}'],
  ])('replays with %s', async (_, from, to) => {
    writeFileSync(scratch, JSON.stringify(historyWith(from, to)));
    expect(await temporal.replay([scratch])).toEqual([]);
  });

  test('goes on from a pause for approval, though its approver was shown no default', async () => {
    const { events } = historyWith('"refund"', '"credit"');
    const untilPause = events.slice(0, 37);
    writeFileSync(scratch, gzipSync(JSON.stringify({ events: untilPause })));
    await reenact(temporal.client, scratch, 'first', temporal.taskQueue);
    claude.play([reply('All done.')]);
    await temporal.worker('today', { backOffice: true });
    const conversation = await openConversation(temporal.client, 'first');

    await conversation.wait();
    await conversation.resume({ decisions: { toolu_C: true, toolu_D: true } });
    expect(await conversation.wait()).toMatchObject({ status: 'done', text: 'All done.' });
    expect(resultsIn(claude.requests[0]).slice(2)).toEqual(['credit C in EUR', 'credit D in EUR']);
    // It keeps the settings that it began with.
    expect(JSON.stringify(claude.sent)).not.toContain('cache_control');
    expect(await temporal.replay([await temporal.history(conversation)])).toEqual([]);
  });
});

describe.each([
  ['first', 'history-v1.json', 37, undefined, ['toolu_C', 'toolu_D']],
  ['second', 'history-release2-open.json.gz', Infinity, 'u1', ['toolu_C']],
])(
  'a chat that the %s release began without compact and refresh',
  (release, name, end, principal, ids) => {
    async function goOn(workflowId: string, options: string) {
      const stored = readFileSync(path.join(FIXTURES, name));
      const text = (name.endsWith('.gz') ? gunzipSync(stored) : stored).toString();
      const events = JSON.parse(text).events.slice(0, end);
      const [input] = events[0].workflowExecutionStartedEventAttributes.input.payloads;
      expect(atob(input.data)).not.toMatch(/compact|refresh/);
      input.data = btoa(atob(input.data).replace('{', `{${options}`));
      writeFileSync(scratch, gzipSync(JSON.stringify({ events })));
      await reenact(temporal.client, scratch, workflowId, temporal.taskQueue);
      claude.play((request) => {
        const sent = JSON.stringify(request.messages);
        if (sent.includes('Write a summary')) return reply('They shipped orders.');
        if (sent.includes('They shipped orders.')) return reply('All done.');
        return apiError(400, 'prompt is too long: 200100 tokens > 200000 maximum');
      });
      await temporal.worker('today', {
        backOffice: true,
        studio: 'print',
        hasPrincipal: !!principal,
      });
      const conversation = await openConversation(temporal.client, workflowId, { principal });
      await conversation.wait();
      await conversation.resume({ decisions: Object.fromEntries(ids.map((id) => [id, true])) });
      const status = await conversation.wait();
      const offered = claude.requests[0].tools.map((tool: any) => tool.name);
      return { conversation, status, offered };
    }

    test("is summarised at the window, and is offered today's tools", async () => {
      const { conversation, status, offered } = await goOn(`full-${release}`, '');
      expect(status).toMatchObject({ status: 'done', text: 'All done.' });
      expect(offered).toContain('print');
      expect((await conversation.messages())[0]).toEqual({ role: 'user', content: 'Hello' });
      expect(await temporal.replay([await temporal.history(conversation)])).toEqual([]);
    });

    test('is neither if it said no to both', async () => {
      const { status, offered } = await goOn(`no-${release}`, '"compact":false,"refresh":false,');
      expect(status).toMatchObject({
        status: 'failed',
        error: expect.stringContaining('too long'),
      });
      expect(offered).not.toContain('print');
    });
  },
);

test('a history that the workflow would not have made does not replay', async () => {
  const history = readFileSync(path.join(FIXTURES, 'history-v1.json'), 'utf8');
  writeFileSync(scratch, history.replace('"toolhostCall"', '"toolhostAsk"'));
  expect(await temporal.replay([scratch])).toEqual([
    expect.stringContaining('DeterminismViolationError'),
  ]);
});

// Release 0.1 wrote this one. Its broken task scheduled an activity before it accepted an update.
test('a history with an activity before an update replays once the documented interceptor names the update', async () => {
  const interceptor = readFileSync(path.join(__dirname, 'programs/update-order.ts'), 'utf8');
  expect(blocksOf('CHANGELOG.md', 'ts')).toContain(interceptor);
  const named = path.join(FIXTURES, 'broken-v1-activity-first.json');
  const id = /id: '(.*?)'/.exec(interceptor)![1]!;
  writeFileSync(scratch, readFileSync(named, 'utf8').replaceAll(id, 'unnamed'));

  expect(await temporal.replay([named, scratch])).toEqual([
    expect.stringMatching(/^effects.history.json: .*Update machine does not handle this event/s),
  ]);
});

test('a new history replays, with each kind of step in it', async () => {
  claude.play([
    reply(use('ship', 'A'), use('index', 'B'), use('refund', 'C'), use('refund', 'D')),
    reply('Done.'),
    reply(use('close', 'E')),
  ]);
  await temporal.worker('worker', { ledgerFailures: 1, hang: ['close'] });
  const conversation = await temporal.start({
    workflowId: 'conversation',
    context: { userId: 'u1' },
    keepOpenMs: 3_600_000,
  });
  for (const continuation of [
    { decisions: { toolu_C: true } },
    { decisions: { toolu_D: { approved: false, reason: 'Too late.' } } },
    { message: 'Close E.' },
    { decisions: { toolu_E: true } },
  ]) {
    await conversation.wait();
    await conversation.resume(continuation as never);
  }
  await until(() => effects.read().includes('worker close E'));
  await conversation.cancel();
  await expect(conversation.result()).rejects.toThrow('cancelled');

  expect(await temporal.replay([await temporal.history(conversation)])).toEqual([]);
});

test('an update that meets a result which only a query has replayed leaves a history that replays', async () => {
  const scripts: Record<string, ReturnType<typeof reply>> = {
    paused: reply(use('refund', 'A')),
    running: reply(use('refund', 'B'), use('ship', 'C'), use('refund', 'D')),
    ended: reply(use('index', 'E')),
  };
  claude.play(({ messages }) =>
    messages.length === 1 ? scripts[messages[0].content]! : reply('Done.'),
  );
  const pool = `${temporal.taskQueue}-pool`;
  const start = (content: string, options = {}) =>
    temporal.start(
      { toolQueues: { refund: pool, index: pool }, ...options },
      { messages: [{ role: 'user', content }] },
    );
  const [first, tools, ...standby] = await Promise.all([
    temporal.worker('first', { stickyTimeoutMs: 8000 }),
    temporal.worker('tools', { taskQueue: pool, toolsOnly: true }),
    temporal.worker('tools', { taskQueue: pool, toolsOnly: true, standby: true }),
    temporal.worker('second', { standby: true }),
  ]);
  const running = await start('running');
  await running.wait();

  // Each conversation is left waiting for an activity that no worker serves.
  await tools.stop();
  const paused = await start('paused');
  await running.resume({ decisions: { toolu_B: true } });
  const ended = await start('ended', { maxTurns: 1, keepOpenMs: 3_600_000 });
  for (const conversation of [paused, ended])
    await until(async () => (await temporal.stored(conversation)).includes('toolhostCall'));
  await first.stop();

  // The queries wait on the dead worker, and reach the next one before the workflow tasks do.
  const resumes = Promise.allSettled([
    paused.status().then(() => paused.resume({ decisions: { toolu_A: true } })),
    running.status().then(() => running.resume({ decisions: { toolu_D: true } })),
    ended.status().then(() => ended.resume({ message: 'Thanks.' })),
  ]);
  await sleep(3000);
  for (const worker of standby) worker.process.send('go');

  expect(await resumes).toMatchObject(Array(3).fill({ status: 'fulfilled' }));
  const conversations = [paused, running, ended];
  for (const { wait } of conversations) expect(await wait()).toMatchObject({ text: 'Done.' });
  expect(effects.read()).toHaveLength(5);
  const histories = await Promise.all(conversations.map(temporal.history));
  // Without this timeout, the task came before the query, and the race did not happen.
  for (const { events } of histories)
    expect(events!.some((event) => event.workflowTaskTimedOutEventAttributes)).toBe(true);
  expect(await temporal.replay(histories)).toEqual([]);
});
