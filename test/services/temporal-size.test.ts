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

  const { historySize, historyLength } = await temporal.client.workflow
    .getHandle(conversation.workflowId)
    .describe();
  process.stdout.write(`300 turns: a history of ${historySize} bytes, ${historyLength} events\n`);
  expect(historySize).toBeLessThan(2 * 300 * 10_240);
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
