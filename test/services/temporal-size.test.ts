import { reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

jest.setTimeout(600_000);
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
  expect((await conversation.messages()).slice(0, -1)).toEqual(messages);

  const { historySize, historyLength, raw } = await temporal.client.workflow
    .getHandle(conversation.workflowId)
    .describe();
  process.stdout.write(`300 turns: a history of ${historySize} bytes, ${historyLength} events\n`);
  expect(historySize).toBeLessThan(2 * 300 * 10_240);
  // Time for another worker to replay a history many times as long.
  expect(Number(raw.executionConfig!.defaultWorkflowTaskTimeout!.seconds)).toBe(120);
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

test('a conversation stops between turns before Temporal would terminate it, and another goes on', async () => {
  claude.play(Array.from({ length: 30 }, (_, turn) => repeat(`${turn}`, 1)));
  await temporal.worker('main');
  // Each activity stores the context, so this fills a history in a few turns.
  const full = await temporal.start({ maxTurns: 30, context: 'x'.repeat(1_500_000) });

  const { cause } = await rejection(full.result());
  expect(cause.message).toMatch(/^The workflow's history is full, with 4\d,\d{3},\d{3} bytes/);
  const messages = await full.messages();
  expect(resultsIn({ messages })).toEqual([`${claude.requests.length - 1}`]);

  claude.play([reply('Done.')]);
  expect(await (await temporal.start({}, { messages })).result()).toMatchObject({ text: 'Done.' });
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
