import { readFileSync, writeFileSync } from 'node:fs';
import { Client } from '@temporalio/client';
import { openConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const temporal = useTemporal();
const { claude } = temporal;
const repeat = (text: string, times: number) => reply(toolUse('repeat', { text, times }));

test('a run of 300 turns with 10 KB results completes, with each result stored once', async () => {
  const texts = Array.from({ length: 300 }, (_, turn) => `turn ${turn}.`.padEnd(10, '-'));
  claude.play([...texts.map((text) => repeat(text, 1024)), reply('Done.')]);
  await temporal.worker('main');
  const conversation = await temporal.start({ maxTurns: 301 });

  expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
  expect(claude.requests).toHaveLength(301);
  const { messages } = claude.requests[300];
  const results = messages.filter(({ role }: any) => role === 'user').slice(1);
  expect(results.map(({ content }: any) => content[0].content)).toEqual(
    texts.map((text) => text.repeat(1024)),
  );
  expect((await temporal.patiently(conversation.messages)).slice(0, -1)).toEqual(messages);

  const histories = await temporal.histories(conversation);
  const starts = histories.map(
    ({ events }) => events![0]!.workflowExecutionStartedEventAttributes!,
  );
  const first = temporal.client.workflow.getHandle(
    conversation.workflowId,
    starts[0]!.originalExecutionRunId!,
  );
  const { historySize, historyLength } = await first.describe();
  const turns = historyLength / 12;
  expect(historySize).toBeLessThan(2 * turns * 10_240);
  expect(histories.length).toBeLessThanOrEqual(2);
  // Time for another worker to replay a history many times as long.
  for (const { workflowTaskTimeout } of starts)
    expect(Number(workflowTaskTimeout!.seconds)).toBe(120);
});

test('a new worker reads a transcript that is larger than a payload', async () => {
  // Pages end inside characters and escapes.
  const text = '😀"\n\0€x';
  const large = [1, 2, 3].map(() => repeat(text, 80_000));
  claude.play([...large, reply('Read.'), reply('Again.')]);
  const first = await temporal.worker('first');
  const conversation = await temporal.start({ keepOpenMs: 3_600_000 });
  await conversation.wait();

  await first.stop('SIGKILL');
  await temporal.worker('second');
  await conversation.resume({ message: 'Once more.' });

  expect(await conversation.wait()).toMatchObject({ text: 'Again.' });
  const [before, after] = claude.requests.slice(-2);
  expect(Buffer.byteLength(JSON.stringify(after))).toBeGreaterThan(4_000_000);
  expect(resultsIn(before)[0] === text.repeat(80_000)).toBe(true);
  expect(JSON.stringify(after.messages.slice(0, -2)) === JSON.stringify(before.messages)).toBe(
    true,
  );
});

test('workers that take turns at the requests each send the whole transcript', async () => {
  const texts = Array.from({ length: 40 }, (_, turn) => `turn ${turn}`);
  claude.play([...texts.map((text) => repeat(text, 1)), reply('Done.')]);
  await Promise.all([temporal.worker('first'), temporal.worker('second')]);
  const conversation = await temporal.start({ maxTurns: 41 });
  await conversation.result();

  const messages = await conversation.messages();
  expect(messages).toHaveLength(82);
  expect(claude.requests.map((request) => request.messages)).toEqual(
    Array.from({ length: 41 }, (_, turn) => messages.slice(0, 2 * turn + 1)),
  );
  const events = (await temporal.history(conversation)).events!;
  const askers = events.flatMap(({ activityTaskStartedEventAttributes: started }) => {
    const scheduled = started && events[Number(started.scheduledEventId) - 1]!;
    const type = scheduled?.activityTaskScheduledEventAttributes!.activityType!.name;
    return type === 'toolhostAsk' ? [started!.identity] : [];
  });
  // Two changes of hands, so that some worker came back to a copy that had fallen behind.
  expect(askers.filter((name, at) => at > 0 && name !== askers[at - 1]).length).toBeGreaterThan(1);
});

test('a transcript that is larger than a payload moves to the next run, and is read in few queries', async () => {
  const texts = Array.from({ length: 24 }, (_, turn) => `😀"\n\0€${turn}`);
  claude.play([...texts.map((text) => repeat(text, 20_000)), reply('Done.')]);
  await temporal.worker('main');
  const { workflowId, result } = await temporal.start({ maxTurns: 25 });
  expect(await result()).toMatchObject({ status: 'done', usage: { input_tokens: 250 } });

  const histories = await temporal.histories({ workflowId });
  expect(histories).toHaveLength(2);
  expect(await temporal.stored({ workflowId })).toContain('toolhostRestore');
  expect(await temporal.replay(histories)).toEqual([]);

  // Each query of a closed workflow replays its history. Page by page, this would take over 30.
  let queries = 0;
  const client = new Client({
    connection: temporal.client.connection,
    interceptors: { workflow: [{ query: (input, next) => (queries++, next(input)) }] },
  });
  const conversation = await temporal.patiently(() => openConversation(client, workflowId));
  const messages = await temporal.patiently(() => {
    queries = 0;
    return conversation.messages();
  });
  expect(queries).toBe(3);
  expect(
    JSON.stringify(messages.slice(0, -1)) === JSON.stringify(claude.requests[24].messages),
  ).toBe(true);
  const results = messages.filter(({ role }) => role === 'user').slice(1);
  expect(
    results.map(({ content }: any, at) => content[0].content === texts[at]!.repeat(20_000)),
  ).not.toContain(false);
});

test('conversations that do not all fit in the cache fetch only the part that does not fit', async () => {
  claude.play(({ messages }) => (messages.length < 11 ? repeat('x', 100_000) : reply('Yes.')));
  const pageLog = `${temporal.effects.file}.pages`;
  await temporal.worker('main', { cacheChars: 2_450_000, pageLog });
  const conversations = [];
  for (let count = 0; count < 5; count++) {
    conversations.push(await temporal.start({ keepOpenMs: 3_600_000 }));
  }
  await Promise.all(conversations.map(({ wait }) => wait()));

  for (let round = 0; round < 3; round++) {
    writeFileSync(pageLog, '');
    for (const conversation of conversations) {
      await conversation.resume({ message: 'Sure?' });
      await conversation.wait();
    }
  }
  // One page for each of five messages, and one to spare. Fetching them whole would take 20.
  const pages = readFileSync(pageLog, 'utf8').split('\n').length - 1;
  expect([5, 6]).toContain(pages);
});

test('a large context goes with many calls at once, and one that fits no payload is refused', async () => {
  await expect(temporal.start({ context: 'x'.repeat(2_000_000) })).rejects.toThrow(
    'keep only ids in a context',
  );
  // Together, these are more than one workflow task may send.
  const calls = Array.from({ length: 12 }, (_, at) => toolUse('ship', { order: `${at}` }));
  claude.play([reply(...calls), reply('Done.')]);
  await temporal.worker('main', { concurrency: 12 });
  const conversation = await temporal.start({ context: 'x'.repeat(450_000) });

  expect(await conversation.result()).toMatchObject({ text: 'Done.' });
  expect(new Set(temporal.effects.read()).size).toBe(12);
  expect(temporal.effects.read()).toHaveLength(12);
  expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
});

test('input that is nested thousands of levels deep gets a clear error, from Claude or the app', async () => {
  const deep = `${'{"a":'.repeat(9000)}1${'}'.repeat(9000)}`;
  const body = JSON.stringify(reply(toolUse('ship', { order: 'DEEP' }))).replace('"DEEP"', deep);
  claude.play([
    new Response(body, { headers: { 'content-type': 'application/json' } }),
    reply('Sorry.'),
  ]);
  await temporal.worker('main');
  const conversation = await temporal.start({ keepOpenMs: 3_600_000 });

  expect(await conversation.wait()).toMatchObject({ status: 'done', text: 'Sorry.' });
  expect(resultsIn(claude.requests[1])[0]).toContain('deeper than the limit');
  const tooDeep = 'The input is nested more than 600 levels deep.';
  await expect(temporal.start({ context: JSON.parse(deep) })).rejects.toThrow(tooDeep);
  await expect(conversation.resume({ params: { metadata: JSON.parse(deep) } })).rejects.toThrow(
    tooDeep,
  );
});

test("a worker's copy is replaced when the loop rewrites the tail", async () => {
  const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
  claude.play([
    { ...reply('Searching.', search), stop_reason: 'pause_turn' },
    { ...reply('Cut o'), stop_reason: 'max_tokens' },
    reply('Done.'),
  ]);
  await temporal.worker('main');
  const conversation = await temporal.start({ keepOpenMs: 3_600_000 });
  expect(await conversation.wait()).toMatchObject({ status: 'max_tokens' });
  await conversation.resume({ message: 'Go on.' });

  expect(await conversation.wait()).toMatchObject({ status: 'done' });
  expect(JSON.stringify(claude.requests[1])).toContain('srvtoolu_1');
  expect(JSON.stringify(claude.requests[2])).not.toContain('srvtoolu_1');
});

test('whatever is too large for one payload says so', async () => {
  const tooLarge = 'x'.repeat(2_100_000);
  const limit = 'over the limit of 2,000,000 bytes for a Temporal payload';
  await expect(temporal.start({}, { system: tooLarge })).rejects.toThrow(limit);

  claude.play([
    repeat('€', 700_000),
    reply(toolUse('refund', { order: 'x'.repeat(1_100_000) }, 'toolu_1')),
    reply(tooLarge),
  ]);
  await temporal.worker('main');
  const conversation = await temporal.start();
  await conversation.wait();
  await expect(conversation.resume({ message: tooLarge })).rejects.toThrow(limit);
  await conversation.resume({ decisions: { toolu_1: true } });

  expect((await rejection(conversation.result())).cause.message).toMatch(/^Claude's reply has/);
  expect(resultsIn(claude.requests[1])[0]).toMatch(/The tool did run, but its result has .* over/);
  expect(resultsIn(claude.requests[2])[0]).toMatch(/The call did not run: its input has .* over/);
  expect(await conversation.messages()).toHaveLength(5);
});
