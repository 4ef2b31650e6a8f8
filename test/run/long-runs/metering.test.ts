import {
  Conversations,
  memoryStore,
  type BilledRequest,
  type HostOptions,
  type Warning,
} from 'toolhost';
import { apiError, brokenStream, fakeClaude, reply } from 'toolhost/testing';
import { ask, rejection, sleep } from '../../support/conversation';
import { note, shop } from '../support';

const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
const context = { user: 'ada', tokens: 20 };

function metered(options?: HostOptions<any>) {
  const bills: BilledRequest[] = [];
  const onUsage = async (bill: BilledRequest) => void (await sleep(1), bills.push(bill));
  return { bills, ...shop({ principal: ({ user }) => user, onUsage, ...options }) };
}

describe('onUsage', () => {
  test('is awaited for each reply and summary of a conversation, which tools know by its id', async () => {
    const { host, bills, contexts } = metered();
    const claude = fakeClaude([
      apiError(529),
      reply(note('a')),
      reply('A summary.'),
      reply('Done.'),
    ]);
    const chat = new Conversations(host, claude.client, {
      params,
      store: memoryStore(),
      compact: { atTokens: 1 },
    });

    await chat.send('chat-1', 'Hi', { context });

    const usage = expect.objectContaining({ input_tokens: 10, output_tokens: 5 });
    const common = { conversationId: 'chat-1', principal: 'ada', model: 'fake-claude', usage };
    expect(bills).toEqual(['reply', 'summary', 'reply'].map((purpose) => ({ ...common, purpose })));
    expect(contexts[0]!.conversationId).toBe('chat-1');
  });

  test("a run has its state's id, and a lone call has none", async () => {
    const { host, bills, contexts } = metered();

    const { state } = await host.run(fakeClaude([reply(note('a')), reply('Done.')]).client, ask(), {
      context,
    });
    await host.dispatch(note('b'), { context });

    expect(bills.map((bill) => bill.conversationId)).toEqual([state.id, state.id]);
    expect(contexts.map((ctx) => ctx.conversationId)).toEqual([state.id, undefined]);
  });

  test('a broken stream is reported, and counts toward the total', async () => {
    const { host, bills } = metered();
    const claude = fakeClaude([brokenStream(reply('Half an answer'))]);

    const error = await rejection(host.run(claude.client, { ...ask(), stream: true }, { context }));

    for (const usage of [bills[0]!.usage, error.usage, error.state.usage]) {
      expect(usage).toMatchObject({ input_tokens: 10, output_tokens: 1 });
    }
    expect(bills).toHaveLength(1);
  });

  test('an aborted request is reported, though the app asked for no stream', async () => {
    const { host, bills } = metered();
    const controller = new AbortController();
    const start = `event: message_start\ndata: ${JSON.stringify({ type: 'message_start', message: reply() })}\n\n`;
    const body = new ReadableStream(
      {
        start: (stream) => stream.enqueue(Buffer.from(start)),
        pull: () => sleep(5).then(() => controller.abort()),
      },
      { highWaterMark: 0 },
    );
    const claude = fakeClaude([
      new Response(body, { headers: { 'content-type': 'text/event-stream' } }),
    ]);

    await rejection(host.run(claude.client, ask(), { context, signal: controller.signal }));

    expect(bills).toMatchObject([{ usage: { input_tokens: 10 } }]);
  });

  test('a hook that throws, or changes what it gets, costs neither the reply nor the count', async () => {
    const warnings: Warning[] = [];
    const onUsage = ({ usage }: BilledRequest) => {
      usage.input_tokens = 0;
      throw new Error('The meter is down.');
    };
    const { host } = metered({ onUsage, onWarning: (warning) => warnings.push(warning) });

    const result = await host.run(fakeClaude([reply('Hello.')]).client, ask(), { context });

    expect(result).toMatchObject({ text: 'Hello.', usage: { input_tokens: 10 } });
    expect(warnings).toMatchObject([
      { code: 'USAGE_FAILED', message: expect.stringContaining('15 tokens') },
    ]);
  });
});

describe('maxTotalTokens as a function', () => {
  test('gives each context its own limit', async () => {
    const claude = fakeClaude(() => reply(note('a')));
    const maxTotalTokens = async ({ tokens }: typeof context) => tokens;
    const chat = new Conversations(metered().host, claude.client, {
      params,
      store: memoryStore(),
      maxTotalTokens,
    });

    for (const [tokens, requests] of [
      [0, 0],
      [20, 2],
      [50, 4],
    ] as const) {
      const result = await chat.send('c', 'Go on', { context: { ...context, tokens } });

      expect([result.reason, claude.requests.length]).toEqual(['token_limit', requests]);
    }
  });

  test.each([undefined, NaN, '100'])('%p does not lift the limit', async (limit) => {
    const claude = fakeClaude([]);

    const error = await rejection(
      shop().host.run(claude.client, ask(), { maxTotalTokens: () => limit as number }),
    );

    expect(error.message).toContain('maxTotalTokens must return a number');
    expect(claude.requests).toEqual([]);
  });
});
