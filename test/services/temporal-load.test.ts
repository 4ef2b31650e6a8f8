import { appendFileSync } from 'node:fs';
import { Client } from '@temporalio/client';
import { openConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const keepOpenMs = 3_600_000;
const saying = (content: string) => ({ messages: [{ role: 'user', content }] });
const numbers = (length: number) => Array.from({ length }, (_, at) => at);

describe('with the default settings', () => {
  const temporal = useTemporal();
  const { claude, effects } = temporal;
  const count = (start: string) => effects.read().filter((line) => line.startsWith(start)).length;
  /** The first message names a tool and an order, and the last reply repeats the result. */
  const playOrders = () =>
    claude.play(({ messages }) => {
      const [tool, order] = messages[0].content.split(' ');
      if (!order) return reply('Hi.');
      if (messages.length === 1) return reply(toolUse(tool, { order }));
      const result = /\w+ \w+ (is ready|by \w+)|unknown/.exec(JSON.stringify(messages));
      return reply(result?.[0] ?? JSON.stringify(messages.at(-1)));
    });

  test("more long calls than the worker has slots keep no other chat's request or call waiting", async () => {
    playOrders();
    await temporal.worker('main', { backOffice: true, studio: 'print', hasDefaults: true });
    const chats = await Promise.all([
      ...numbers(100).map(() => temporal.start({}, saying('report A'))),
      ...numbers(10).map(() => temporal.start({}, saying('print A'))),
    ]);
    await until(() => count('main') === 110);

    expect(await (await temporal.start({}, saying('Hello'))).result()).toMatchObject({
      text: 'Hi.',
    });
    const other = await temporal.start({}, saying('ship B'));
    expect(await other.result()).toMatchObject({ text: 'ship B by main' });

    appendFileSync(effects.file, 'finish A\n');
    const texts = (await Promise.all(chats.map(({ result }) => result()))).map(({ text }) => text);
    expect(texts).toEqual([
      ...Array(100).fill('report A is ready'),
      ...Array(10).fill('print A is ready'),
    ]);
    expect(count('main')).toBe(111);
  });

  test('a call that has given up its slot hears of a cancellation, and a shutdown waits for it', async () => {
    playOrders();
    const worker = await temporal.worker('first', { backOffice: true, hang: ['index'] });
    const start = (content: string) =>
      temporal.start({ heartbeatTimeoutMs: 9000 }, saying(content));
    const holders = await Promise.all(numbers(8).map(() => start('report A')));
    await Promise.all(holders.map(({ wait }) => wait()));
    await until(() => count('first') === 8);
    const [cancelled, terminated, finished, moved] = await Promise.all(
      ['report B', 'report C', 'report D', 'index E'].map(start),
    );
    await until(() => count('first') === 12);
    await cancelled!.cancel();
    await temporal.client.workflow.getHandle(terminated!.workflowId).terminate();
    await until(() => count('first aborted') === 2);

    const stopped = worker.stop('SIGTERM');
    await temporal.worker('second', { backOffice: true });
    expect(await moved!.result()).toMatchObject({ text: 'index E by second' });
    appendFileSync(effects.file, 'finish A\n');
    await Promise.all(holders.map(({ result }) => result()));
    expect(worker.process.exitCode).toBeNull();
    appendFileSync(effects.file, 'finish D\n');
    await stopped;
    expect(await finished!.result()).toMatchObject({ text: 'report D is ready' });
    expect(
      effects
        .read()
        .filter((line) => line.includes('aborted'))
        .toSorted(),
    ).toEqual(['B', 'C', 'E'].map((order) => `first aborted ${order}`));
  });

  test('three replies that each bring ten images of 1.4 MB end no run, and the chat goes on', async () => {
    let replies = 0;
    claude.play(() =>
      replies++ < 3
        ? reply(...numbers(10).map(() => toolUse('photo', { bytes: 1_400_000 })))
        : reply('Done.'),
    );
    await temporal.worker('main', { studio: 'print' });
    const conversation = await temporal.start({ keepOpenMs });

    expect(await conversation.wait()).toMatchObject({ status: 'done', text: 'Done.' });
    expect(count('main photo')).toBe(30);
    expect(claude.requests[1].messages.at(-1).content[9].content[0].type).toBe('image');
    expect(JSON.stringify(resultsIn(claude.requests[3]))).not.toContain('unknown');
    expect(claude.requests[3].messages.at(-1).content[9].content[0].type).toBe('image');
    expect((await conversation.status()).recoveries![0]).toMatchObject({ cause: 'size' });
    const messages: any[] = await temporal.patiently(conversation.messages);
    const typeAt = (at: number) => messages[at].content[0].content[0].type;
    expect([2, 6].map(typeAt)).toEqual(['text', 'image']);
    await conversation.resume({ message: 'Thanks.' });
    expect(await conversation.wait()).toMatchObject({ status: 'done', text: 'Done.' });
  });

  test('a deploy renames a tool, and a webhook is repeated after the workflow has closed', async () => {
    claude.play([
      reply(toolUse('ask_bank', { order: 'A' }, 'toolu_A')),
      reply('Asked.'),
      reply('Paid.'),
    ]);
    const first = await temporal.worker('first', { backOffice: true, studio: 'print' });
    const conversation = await temporal.start();
    await conversation.wait();
    await first.stop('SIGTERM');
    await temporal.worker('second', { backOffice: true, studio: 'develop' });
    const webhook = { results: { toolu_A: 'Paid.' } };
    await conversation.resume(webhook);
    await conversation.result();

    const names = claude.requests[2].tools.map(({ name }: any) => name);
    expect([names.includes('print'), names.includes('develop')]).toEqual([false, true]);
    await conversation.resume(webhook);
    expect(claude.requests).toHaveLength(3);
    const closed = { code: 'CLOSED' };
    await expect(conversation.resume({ results: { toolu_Z: 1 } })).rejects.toMatchObject(closed);
    await expect(conversation.resume({ ...webhook, message: 'Hi' })).rejects.toMatchObject(closed);

    // A result that never arrived is no repeat, and its sender must be told.
    claude.play([reply(toolUse('ask_bank', { order: 'A' }, 'toolu_A')), reply('Asked.')]);
    const unpaid = await temporal.start();
    await unpaid.wait();
    await temporal.client.workflow.getHandle(unpaid.workflowId).terminate();
    await expect(unpaid.resume(webhook)).rejects.toMatchObject(closed);
  });
});

describe('on a server that suggests continuing as new after 30 events', () => {
  const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 30 });
  const { claude } = temporal;

  test('a new run begins without what summaries replaced, and takes it in later', async () => {
    const usage = { ...reply().usage, input_tokens: 160_000 };
    claude.play(({ messages }) =>
      JSON.stringify(messages.at(-1)).includes('Write a summary')
        ? reply('They pasted texts.')
        : { ...reply('Read.'), usage },
    );
    await temporal.worker('main');
    const texts = numbers(9).map((at) => `${at}`.repeat(400_000));
    const conversation = await temporal.start({ keepOpenMs }, saying(texts[0]!));
    for (const message of texts.slice(1)) {
      await conversation.wait();
      await conversation.resume({ message });
    }
    await conversation.wait();
    const runs = new Set<unknown>();
    const client = new Client({
      connection: temporal.client.connection,
      interceptors: {
        workflow: [
          { query: (input, next) => (runs.add(input.workflowExecution.runId), next(input)) },
        ],
      },
    });
    const reader = await openConversation(client, conversation.workflowId);
    /** How many runs the whole transcript is read from. */
    async function readWhole() {
      runs.clear();
      const messages = await temporal.patiently(reader.messages);
      const said = messages.filter(({ role }) => role === 'user');
      expect(said.map(({ content }, at) => content === texts[at])).toEqual(texts.map(() => true));
      return runs.size;
    }

    await readWhole();
    await until(async () => (await readWhole()) === 1);
    const histories = await temporal.histories(conversation);
    const inputs = histories.slice(1).map(({ events }) => {
      const [input] = events![0]!.workflowExecutionStartedEventAttributes!.input!.payloads!;
      return JSON.parse(Buffer.from(input!.data!).toString()).handover;
    });
    expect(inputs.filter(({ source }) => source)).toEqual([]);
    expect(inputs.at(-1).snapshot.leftBehind).not.toEqual([]);
    await conversation.resume({ message: 'Thanks.' });
    expect(await conversation.wait()).toMatchObject({ text: 'Read.' });
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });
});
