import { appendFileSync } from 'node:fs';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const keepOpenMs = 3_600_000;
const costing = (tokens: number, message: ReturnType<typeof reply>) => ({
  ...message,
  usage: { ...message.usage, input_tokens: tokens },
});
const textsOf = (messages: any[]) =>
  messages.map(
    ({ content }) => content[0].text ?? content[0].name ?? content[0].content ?? content,
  );

describe('long runs', () => {
  const temporal = useTemporal();
  const { claude } = temporal;

  test('cache marks, the output format and request options outdate no copy of the transcript', async () => {
    claude.play([
      reply(use('ship', 'A')),
      reply(use('ship', 'B')),
      reply('{"score":"high"}'),
      reply('{"score":4}'),
    ]);
    await temporal.worker('main');
    const requestOptions = { headers: { 'x-team': 'support' } };
    const conversation = await temporal.start({ cache: '1h', output: 'verdict', requestOptions });

    expect(await conversation.result()).toMatchObject({ status: 'done', output: { score: 4 } });
    const mark = { type: 'ephemeral', ttl: '1h' };
    for (const { tools, messages, output_config: config } of claude.sent) {
      expect(tools.at(-1).cache_control).toEqual(mark);
      expect(messages.at(-1).content.at(-1).cache_control).toEqual(mark);
      expect(config.format.schema.required).toEqual(['score']);
    }
    expect(claude.headers.map((headers) => headers['x-team'])).toEqual(Array(4).fill('support'));
    expect(JSON.stringify(await conversation.messages())).not.toContain('cache_control');
    expect(new Set((await temporal.stored(conversation)).match(/"edition":\d+/g)).size).toBe(1);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('refresh offers a tool in the request after a sign-in, and takes a new system prompt', async () => {
    claude.play([
      reply(toolUse('sign_in', {})),
      reply(toolUse('balance', {})),
      reply('5.'),
      reply('Oui.'),
      reply('Yes.'),
    ]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ keepOpenMs }, { system: 'English.' });
    for (const system of ['French.', undefined]) {
      await conversation.wait();
      await conversation.resume({ message: 'Sure?', params: { system } });
    }
    await conversation.wait();

    expect(
      claude.requests.map(({ system, tools }) => [
        system,
        tools.some(({ name }: any) => name === 'balance'),
      ]),
    ).toEqual([
      ['English.', false],
      ['English.', true],
      ['English.', true],
      ['French.', true],
      [undefined, true],
    ]);
    expect((await temporal.stored(conversation)).match(/Gives the balance/g)).toHaveLength(1);
    expect(await temporal.replay(await temporal.histories(conversation))).toEqual([]);
  });

  test('by default, requests are marked for the cache, and refresh adds no event to a turn', async () => {
    claude.play(({ messages }) =>
      messages.length < 5 ? reply(toolUse('ship', { order: 'A' })) : reply('Done.'),
    );
    await temporal.worker('main');
    async function observe(options: object) {
      const conversation = await temporal.start(options);
      await conversation.result();
      const marked = claude.sent
        .splice(0)
        .map((one) => JSON.stringify(one).includes('cache_control'));
      return { marked, events: (await temporal.history(conversation)).events!.length };
    }

    const plain = await observe({ cache: false, compact: false, refresh: false });
    expect(plain.marked).toEqual([false, false, false]);
    expect(await observe({})).toEqual({ marked: [true, true, true], events: plain.events });
  });

  test('with refresh: false, the first tools and system prompt stay', async () => {
    claude.play([reply(toolUse('sign_in', {})), reply('In.'), reply('Yes.')]);
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start(
      { refresh: false, keepOpenMs },
      { system: 'English.' },
    );
    await conversation.wait();
    await conversation.resume({ message: 'Sure?', params: { system: 'French.' } });
    await conversation.wait();

    const [first, , last] = claude.requests;
    expect([last.system, last.tools]).toEqual([first.system, first.tools]);
  });

  test('tools that differ on every reading delay each request once, and use up no turn', async () => {
    claude.play([reply(use('ship', 'A')), reply('Done.')]);
    appendFileSync(temporal.effects.file, 'flicker\n');
    await temporal.worker('main', { backOffice: true });
    const conversation = await temporal.start({ maxTurns: 2 });

    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
    const offered = claude.requests.map(({ tools }) =>
      tools.some(({ name }: any) => name === 'flicker'),
    );
    expect(offered).toEqual([false, true]);
    expect((await temporal.stored(conversation)).match(/toolhostAsk/g)).toHaveLength(4);
  });

  test('a prompt that is too long is summarised, and the summary counts for maxTotalTokens', async () => {
    const error = {
      type: 'invalid_request_error',
      message: 'prompt is too long: 210 tokens > 200',
    };
    claude.play([
      reply(use('ship', 'A')),
      Response.json({ type: 'error', error }, { status: 400 }),
      costing(1000, reply('A was asked for.')),
    ]);
    await temporal.worker('main');
    const messages = [{ role: 'user', content: 'Ship it. '.repeat(2000) }];
    const conversation = await temporal.start({ maxTotalTokens: 1000 }, { messages });

    expect(await conversation.result()).toMatchObject({
      status: 'stopped',
      reason: 'token_limit',
      usage: { input_tokens: 1010 },
    });
    // The summary used up the budget, so the request that was too long is not sent again.
    expect(claude.requests).toHaveLength(3);
  });

  test('a summary in a paused turn leaves no open server call in the transcript', async () => {
    const error = { type: 'invalid_request_error', message: 'prompt is too long: 11 tokens > 10' };
    const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    claude.play([
      { ...reply('h'.repeat(9000), search), stop_reason: 'pause_turn' },
      Response.json({ type: 'error', error }, { status: 400 }),
      reply('S.'),
      reply('Found.'),
    ]);
    await temporal.worker('main');
    const conversation = await temporal.start({ compact: true });

    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Found.' });
    expect((await conversation.messages()).slice(1)).toMatchObject([
      { content: [{ type: 'text' }] },
      { content: [{ text: 'Found.' }] },
    ]);
  });

  test('what cannot work in a workflow is refused by name', async () => {
    const refused = (options: any, params = {}) => expect(temporal.start(options, params)).rejects;
    await refused({ output: class {} }).toThrow('the option output must be a name');
    await refused({ requestOptions: { path: '/v2' } }).toThrow('there is no option "path"');
    await refused({ requestOptions: { headers: new Headers() } }).toThrow(
      'headers must be a plain',
    );
    await refused({ requestOptions: { headers: { 'X-Api-Key': 'k' } } }).toThrow('X-Api-Key');
    await refused({ compact: { atTokens: Infinity } }).toThrow('atTokens must be');
    await refused({ onEvent() {} }).toThrow('there is no option "onEvent"');

    claude.play([apiError(400)]);
    await temporal.worker('main');
    const { client, taskQueue } = temporal;
    expect((await (await temporal.start({ output: 'verdic' })).wait()).error).toContain(
      'output names "verdic"',
    );
    const open = await temporal.start({ keepOpenMs });
    await open.wait();
    for (const name of ['fallback_credit_token', 'thread', 'resumption']) {
      const params = { ...ask(), [name]: 'x' };
      await refused({}, params).toThrow(`"${name}"`);
      await expect(open.resume({ params })).rejects.toThrow(`"${name}"`);
      const args = [{ params }];
      const direct = client.workflow.execute('toolhostConversation', {
        workflowId: name,
        taskQueue,
        args,
      });
      expect((await rejection(direct)).cause.message).toContain(`"${name}"`);
    }
  });

  test('a malformed message fails the conversation, and does not leave it stuck', async () => {
    claude.play([]);
    await temporal.worker('main', { claude: `${claude.url}/refuses` });
    const conversation = await temporal.start(
      {},
      { messages: [{ role: 'user', content: ['Hi.'] }] },
    );
    expect((await rejection(conversation.result())).cause.message).toContain('400');
  });
});

describe('on a server that suggests continuing as new after 30 events', () => {
  const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 30 });
  const { claude } = temporal;

  // The larger transcript does not fit the next run's input, and is copied in pages.
  test.each([1, 400_000])(
    'summaries are not turns, and messages() keeps what they replace, with results of %i characters',
    async (times) => {
      const turn = (text: string, tokens: number) =>
        costing(tokens, reply(toolUse('repeat', { text, times })));
      let duringSummary: unknown[] = [];
      claude.play([
        turn('a', 10),
        turn('b', 500),
        async () => {
          duringSummary = await conversation.messages();
          return reply('First summary.');
        },
        turn('c', 10),
        turn('d', 500),
        reply('Second summary.'),
        turn('e', 10),
        turn('f', 10),
        turn('g', 10),
        reply('Done.'),
      ]);
      const options = { compact: { atTokens: 100 }, maxTurns: 8 };
      const conversation = await temporal.start(options);
      await temporal.worker('main');

      expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
      const afterSummary = claude.requests[6];
      expect(afterSummary.messages).toHaveLength(4);
      expect(afterSummary.messages[0].content).toContain('Second summary.');
      expect(resultsIn(afterSummary)[0] === 'd'.repeat(times)).toBe(true);
      expect(claude.requests[9].messages).toHaveLength(10);
      const whole = [
        ask().messages[0]!.content,
        ...'abcdefg'.split('').flatMap((text) => ['repeat', text.repeat(times)]),
        'Done.',
      ];
      const brief = (texts: any[]) => texts.map((text) => `${text.slice(0, 20)} ${text.length}`);
      expect(brief(textsOf(await conversation.messages()))).toEqual(brief(whole));
      expect(brief(textsOf(duringSummary))).toEqual(brief(whole.slice(0, 5)));
      // Only messages that fit no payload are left in the previous run, for this one to read.
      expect((await temporal.stored(conversation)).includes('isHandedOver')).toBe(times > 1);
      const histories = await temporal.histories(conversation);
      expect(histories.length).toBeGreaterThan(2);
      expect(await temporal.replay(histories)).toEqual([]);
    },
  );
});
