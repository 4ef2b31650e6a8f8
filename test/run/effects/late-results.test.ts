import { Exclude } from 'class-transformer';
import { Conversations, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import { toUIMessages } from 'toolhost/ai-sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, sleep, stored } from '../../support/conversation';

class Receipt {
  number = 'R-1';
  @Exclude() card = 'secret';
}

const NOTICE = expect.stringMatching(
  /^\[Automatic notice\] .* p of pay, with the input \{"cents":5\}, [^]*<result>\n\{"number":"R-1"\}\n/,
);
const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
const paying = () => reply(toolUse('pay', { cents: 5 }, 'p'));
const lastTexts = ({ messages }: any, count: number) =>
  messages.slice(-count).map(({ content }: any) => content[0].text ?? content);

function bank(options: object = {}, hostOptions: object = {}) {
  let onBegun = () => {};
  const payment = { begun: new Promise<void>((resolve) => (onBegun = resolve)), finish: () => {} };
  class Bank {
    @Tool({ description: 'Pays.', ...options })
    pay(@Param('cents') _cents: number) {
      onBegun();
      return new Promise((resolve) => (payment.finish = () => resolve(new Receipt())));
    }
    @Tool({ description: 'Searches.', readOnly: true, timeoutMs: 1 })
    search() {
      return new Promise(() => {});
    }
    @Tool('Looks.')
    look() {
      payment.finish();
      return sleep(1);
    }
  }
  return { payment, host: new ToolHost([Bank], hostOptions) };
}

test.each([
  [{}, 1],
  [{ readOnly: true }, 0],
])(
  'a run tells Claude what a tool with %j returns after its timeout %i times',
  async (options, times) => {
    const { host } = bank({ timeoutMs: 5, ...options });
    const claude = fakeClaude([
      paying(),
      reply(toolUse('look')),
      reply(toolUse('look')),
      reply('Ok.'),
    ]);
    const { messages } = await host.run(claude.client, ask());
    const notices = messages.map(({ content }) => content).filter((one) => typeof one === 'string');
    expect(notices.slice(1)).toEqual(Array(times).fill(NOTICE));
  },
);

test('what a method returns after its run has ended goes with the next resume, once', async () => {
  const { host, payment } = bank({ timeoutMs: 5 });
  const claude = fakeClaude([paying(), reply('Unknown.'), reply('Paid.'), reply('Yes.')]);
  const first = await host.run(claude.client, ask());
  payment.finish();
  await sleep(1);
  const second = await host.resume(claude.client, stored(first.state), { message: 'And now?' });
  expect(lastTexts(claude.requests[2], 2)).toEqual([NOTICE, 'And now?']);
  await host.resume(claude.client, stored(second.state), { message: 'Sure?' });
  expect(lastTexts(claude.requests[3], 2)).toEqual(['Paid.', 'Sure?']);
});

test('reads that time out do not push out a call that may take effect', async () => {
  const { host } = bank({ timeoutMs: 5 });
  const searches = Array.from({ length: 20 }, () => toolUse('search'));
  const claude = fakeClaude([paying(), reply(...searches), reply(toolUse('look')), reply('Ok.')]);
  await host.run(claude.client, ask());
  expect(lastTexts(claude.requests[3], 1)).toEqual([NOTICE]);
});

test('a result that is given after "unknown" goes with the next message, once', async () => {
  const { host } = bank({ timeoutMs: 5 });
  const states: any[] = [];
  const claude = fakeClaude([paying(), reply('Ok.'), reply('Unknown.'), reply('Paid.')]);
  await host.run(claude.client, ask(), { onState: (state) => states.push(state) });
  let { state } = await host.resume(claude.client, states[1]);
  for (const value of [new Receipt(), 'again']) {
    ({ state } = await host.resume(claude.client, stored(state), { results: { p: value } }));
  }
  expect(claude.requests).toHaveLength(3);
  await host.resume(claude.client, stored(state), { message: 'And now?' });
  expect(lastTexts(claude.requests[3], 3)).toEqual(['Unknown.', NOTICE, 'And now?']);
});

describe('in a conversation', () => {
  test('what an aborted method returns is stored, starts no turn, and is not shown as a message', async () => {
    const { host, payment } = bank();
    const store = memoryStore();
    const claude = fakeClaude([paying(), reply('It was paid.')]);
    const chat = new Conversations(host, claude.client, { params, store });
    const controller = new AbortController();
    const sending = rejection(chat.send('c', 'Pay', { signal: controller.signal }));
    await payment.begun;
    controller.abort();
    await sending;
    payment.finish();
    await sleep(1);
    await chat.close();
    expect(claude.requests).toHaveLength(1);

    const other = new Conversations(bank().host, claude.client, { params, store });
    await other.send('c', 'Did it go through?');
    expect(lastTexts(claude.requests[1], 2)).toEqual([NOTICE, 'Did it go through?']);
    expect(JSON.stringify(toUIMessages(await other.get('c')))).not.toContain('Automatic');
  });

  test('a result that comes during a later turn goes with its next request, once', async () => {
    const { host } = bank({ timeoutMs: 5 });
    const script = [paying(), reply('Unknown.'), reply(toolUse('look')), reply('Paid.')];
    const claude = fakeClaude([...script, reply('Yes.')]);
    const chat = new Conversations(host, claude.client, { params, store: memoryStore() });
    for (const message of ['Pay', 'Try again', 'Sure?']) await chat.send('c', message);
    expect(lastTexts(claude.requests[3], 1)).toEqual([NOTICE]);
    expect(lastTexts(claude.requests[4], 2)).toEqual(['Paid.', 'Sure?']);
  });

  test('a result that comes while the store is down is stored when it is back', async () => {
    const { host, payment } = bank({ timeoutMs: 5 });
    const store = memoryStore();
    const acquire = jest.fn(store.acquire);
    const claude = fakeClaude([paying(), reply('Unknown.'), reply('Paid.')]);
    let onFailure = () => {};
    const chat = new Conversations(host, claude.client, {
      params,
      store: { ...store, acquire },
      onEvent: (_, { type }) => type === 'error' && onFailure(),
    });
    await chat.send('c', 'Pay');
    acquire.mockRejectedValue(new Error('Down.'));
    payment.finish();
    await new Promise<void>((resolve) => (onFailure = resolve));
    acquire.mockImplementation(store.acquire);
    await chat.close();

    await new Conversations(host, claude.client, { params, store }).send('c', 'And now?');
    expect(lastTexts(claude.requests[2], 2)).toEqual([NOTICE, 'And now?']);
  });

  test("a deleted chat's result leaves no trace in another user's chat with its id", async () => {
    const { host, payment } = bank({ timeoutMs: 5 }, { principal: (user: string) => user });
    const claude = fakeClaude([paying(), reply('Unknown.'), reply('Hello.'), reply('No.')]);
    const errors: unknown[] = [];
    const chat = new Conversations(host, claude.client, {
      params,
      store: memoryStore(),
      onEvent: (_, event) => event.type === 'error' && errors.push(event.error),
    });
    await chat.send('c', 'Pay', { context: 'ann' });
    await chat.delete('c', { context: 'ann' });
    await chat.send('c', 'Hello', { context: 'bob' });
    payment.finish();
    await sleep(1);
    await chat.send('c', 'Any news?', { context: 'bob' });
    expect(lastTexts(claude.requests[3], 2)).toEqual(['Hello.', 'Any news?']);
    expect(errors).toEqual([]);
  });

  test.each([{}, { background: true }])(
    'a process that was taken for dead still gets the result of a tool with %j to Claude',
    async (options) => {
      const { host, payment } = bank(options);
      const store = memoryStore();
      // Its leases lapse at once, and it does not notice before its method ends.
      const stalled = { ...store, acquire: (lease: any) => store.acquire(lease, 20) };
      const first = fakeClaude([paying(), reply('Paying.'), reply('Paid.')]);
      const chat = new Conversations(host, first.client, { params, store: stalled });
      const sending = chat.send('c', 'Pay').catch(() => undefined);
      await payment.begun;
      await sleep(40);

      const claude = fakeClaude([reply('Unknown.'), reply('Paid.')]);
      const other = new Conversations(bank(options).host, claude.client, { params, store });
      await other.send('c', 'Hello?');
      expect(JSON.stringify(claude.requests[0])).toContain('outcome unknown');
      payment.finish();
      await sending;
      await sleep(1);
      await chat.close();
      await other.send('c', 'And now?');
      expect(lastTexts(claude.requests[1], 2)).toEqual([NOTICE, 'And now?']);
    },
  );
});
