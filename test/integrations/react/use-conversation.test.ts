import { Ctx, memoryStore, Tool } from 'toolhost';
import type { ToolContext } from 'toolhost';
import type { ConversationHelpers } from 'toolhost/react';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { sleep } from '../../support/conversation';
import { png } from '../../support/png';
import { Exports, gate, openShop, pausedReply, Questions, until } from '../ai-sdk/shop';
import { hooks, Network, openPage, render, storage } from './page';

const OWNER = { context: 'customer-1' };
const REFUND = reply(toolUse('refund', { cents: 500 }, 'r'));
const MAY_APPROVE = { handler: { canApprove: () => true } };
const replies = (...texts: string[]) => texts.map((text) => reply(text));
const TWO_TURNS = ['user: 1', 'assistant: A', 'user: 2', 'assistant: B'];

async function open(...args: Parameters<typeof openShop>) {
  const shop = openShop(...args);
  const network = new Network(shop.handler);
  return { ...shop, network, page: await openPage(network) };
}

describe('messages', () => {
  test('an answer streams, and a message typed meanwhile follows it', async () => {
    const rest = gate<string>();
    const { page, network } = await open([pausedReply('A', rest.opened), reply('B')]);
    await page.chat.sendMessage({ text: '1' });
    await page.chat.sendMessage({ text: '2' });
    await page.shows(['user: 1', 'assistant: A', 'user: 2 {queued}'], 'streaming');
    rest.open('');
    await page.shows(TWO_TURNS);
    const message = { id: expect.any(String), role: 'user', parts: [{ type: 'text', text: '2' }] };
    expect(network.posts[1]).toEqual({ id: 'chat-1', message });
    expect(storage.items.size).toBe(0);
  });

  test.each(['retry', 'a reload', 'nothing'])(
    'those sent offline are marked, and go in order after %s',
    async (action) => {
      let { page, network, claude } = await open(replies('A', 'B'));
      network.isOffline = true;
      await page.chat.sendMessage({ text: '1' });
      await page.chat.sendMessage({ text: '2' });
      await page.shows(['user: 1 {unsent}', 'user: 2 {unsent}'], 'error');
      expect(page.chat.error?.message).toBe('The server cannot be reached.');
      if (action === 'a reload') page = await page.reload();
      else network.isOffline = false;
      if (action === 'retry') page.chat.retry();
      await page.shows(TWO_TURNS);
      expect([page.chat.error, claude.requests.length]).toEqual([undefined, 2]);
    },
  );

  test('one whose response is lost is not answered twice, nor is a regenerate', async () => {
    const { page, network, claude } = await open(replies('A', 'B'));
    network.losesResponse = true;
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1', 'assistant: A']);
    network.losesResponse = true;
    page.chat.regenerate();
    page.chat.regenerate();
    await page.shows(['user: 1', 'assistant: B']);
    expect(claude.requests).toHaveLength(2);
  });

  test('those that are queued are still sent when the user opens another chat', async () => {
    const rest = gate<string>();
    const { page, stored } = await open([pausedReply('A', rest.opened), reply('B')]);
    await page.chat.sendMessage({ text: '1' });
    await page.chat.sendMessage({ text: '2' });
    await page.shows(['user: 1', 'assistant: A', 'user: 2 {queued}'], 'streaming');
    page.switchTo('chat-2');
    rest.open('');
    await until(async () => (await stored())?.messages.length === 4);
    await page.shows([]);
    page.switchTo('chat-1');
    await page.shows(TWO_TURNS);
  });

  test('one that is unsent when the user opens another chat goes once the network is back', async () => {
    const { page, network, stored } = await open(replies('A'));
    network.isOffline = true;
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1 {unsent}'], 'error');
    page.switchTo('chat-2');
    await sleep(50);
    network.isOffline = false;
    await until(async () => (await stored())?.messages.length === 2);
    expect(network.posts).toMatchObject([{ id: 'chat-1' }]);
  });

  test('one in a chat that was never stored goes after a reload into another chat, once', async () => {
    const { page, network, stored, claude } = await open(replies('A'));
    page.switchTo('chat-0');
    await until(() => page.chat.isLoaded);
    network.isOffline = true;
    page.switchTo('chat-1');
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1 {unsent}'], 'error');
    const reloaded = await page.reload({ id: 'chat-2' });
    await until(async () => (await stored())?.messages.length === 2);
    reloaded.switchTo('chat-1');
    await reloaded.shows(['user: 1', 'assistant: A']);
    expect([claude.requests.length, storage.items.size]).toEqual([1, 0]);
  });

  test.each(['chat-1', 'chat-2'])(
    'one that is unsent is not sent as the next user who opens %s, and waits for its writer',
    async (id) => {
      const { page, network, chat, stored } = await open(replies('A'));
      network.isOffline = true;
      await page.chat.sendMessage({ text: 'My address' });
      await page.shows(['user: My address {unsent}'], 'error');
      const next = await page.reload({ id, headers: { user: 'customer-2' } });
      await sleep(300);
      expect([next.shown, await chat.listAll()]).toEqual([[], []]);
      await next.reload({ id, headers: { user: 'customer-1' } });
      await until(async () => (await stored())?.messages.length === 2);
    },
  );

  test('one that a new user writes before the chat has loaded is theirs', async () => {
    const { page, network, chat } = await open(replies('A'));
    network.isOffline = true;
    const next = await openPage(network, { id: 'chat-2', headers: { user: 'customer-2' } });
    await next.chat.sendMessage({ text: '1' });
    network.isOffline = false;
    await next.shows(['user: 1', 'assistant: A']);
    expect(await chat.listAll()).toMatchObject([{ id: 'chat-2', principal: 'customer-2' }]);
    expect(page.shown).toEqual([]);
  });

  test('one whose answer had begun does not bring its chat back after a purge', async () => {
    const { page, chat } = await open([pausedReply('A', gate<string>().opened), reply('B')]);
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1', 'assistant: A'], 'streaming');
    // A page that is closed now leaves this behind.
    const left = new Map(storage.items);
    await chat.purge({ principal: 'customer-1' });
    await page.shows([]);
    storage.items = left;
    const reloaded = await page.reload();
    await sleep(300);
    expect([reloaded.shown, await chat.listAll()]).toEqual([[], []]);
  });

  test('one that is discarded after the user has come back to its chat is never sent', async () => {
    const { page, network } = await open([]);
    network.isOffline = true;
    await page.chat.sendMessage({ text: '1' });
    page.switchTo('chat-2');
    page.switchTo('chat-1');
    await page.shows(['user: 1 {unsent}'], 'error');
    page.chat.discard(page.chat.messages[0]!.id);
    network.isOffline = false;
    await page.shows([]);
    await sleep(1500);
    expect(network.posts).toEqual([]);
  });

  test('one that is refused says why, holds up no other, and can be edited or discarded', async () => {
    const { page } = await open(replies('A', 'B'));
    const files = [new File(['PK\0'], 'a.zip')];
    for (const draft of [{ files }, { files }, { text: '1' }]) void page.chat.sendMessage(draft);
    const refused = 'user: [application/octet-stream] {refused}';
    await page.shows(['user: 1', 'assistant: A', refused, refused], 'error');
    const [first, second] = page.chat.messages.slice(2);
    expect(first?.metadata?.error).toContain('"a.zip" is not of a kind');
    page.chat.discard(first!.id);
    await page.chat.sendMessage({ text: '2', messageId: second!.id });
    await page.shows(TWO_TURNS);
  });

  test('one whose files do not fit in the storage keeps its text through a reload', async () => {
    const { page, network } = await open([]);
    storage.limit = 1000;
    network.isOffline = true;
    await page.chat.sendMessage({ text: 'Look', files: [new File([png(1, 5000)], 'a.png')] });
    await until(() => page.chat.error);
    const reloaded = await page.reload();
    await reloaded.shows(['user: Look {refused}']);
    expect(reloaded.chat.messages[0]?.metadata?.error).toContain('Attach them again');
  });

  test('an edit keeps a photo, which the page gets with its headers', async () => {
    const { page, claude } = await open(replies('A', 'B'));
    await page.chat.sendMessage({ text: '1', files: [new File([png()], 'a.png')] });
    const photo = () => page.chat.messages[0]?.parts[0] as any;
    await until(() => photo()?.url.startsWith('blob:'));
    expect(Buffer.from(await (await page.chat.fetchFile(photo().url)).arrayBuffer())).toEqual(
      png(),
    );
    await page.chat.sendMessage({
      text: '2',
      files: [photo()],
      messageId: page.chat.messages[0]!.id,
    });
    await page.shows(['user: [image/png] 2', 'assistant: B']);
    expect(JSON.stringify(claude.requests[1])).toContain(png().toString('base64'));
  });

  test('an edit during the answer stops that, and is answered in its place', async () => {
    const { page } = await open([pausedReply('A', gate<string>().opened), reply('B')]);
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1', 'assistant: A'], 'streaming');
    await page.chat.sendMessage({ text: '2', messageId: page.chat.messages[0]!.id });
    await page.shows(['user: 2', 'assistant: B']);
  });

  test('an edit of one that looked unsent, but had arrived, replaces it', async () => {
    const { page, network } = await open(replies('A', 'B'));
    network.losesResponse = true;
    await page.chat.sendMessage({ text: '1' });
    await page.shows(['user: 1 {unsent}'], 'error');
    await page.chat.sendMessage({ text: '2', messageId: page.chat.messages[0]!.id });
    await page.shows(['user: 2', 'assistant: B']);
  });

  test('one that is too long for Claude says so', async () => {
    const { page } = await open([apiError(413)]);
    await page.chat.sendMessage({ text: 'A book' });
    await page.shows(['user: A book', 'assistant: <failed>'], 'error');
    expect(page.chat.error?.message).toContain('too long');
  });

  test('older pages load, and stay while the chat goes on', async () => {
    const shop = openShop(Array(53).fill(reply('A')));
    for (let turn = 0; turn < 52; turn++) await shop.chat.send('chat-1', `${turn}`, OWNER);
    const page = await openPage(new Network(shop.handler));
    expect([page.shown[0], page.chat.hasMore]).toEqual(['user: 2', true]);
    await Promise.all([page.chat.loadMore(), page.chat.loadMore()]);
    await page.chat.sendMessage({ text: '52' });
    await page.shows([...Array(53).keys()].flatMap((turn) => [`user: ${turn}`, 'assistant: A']));
    expect(page.chat.hasMore).toBe(false);
  });
});

test.each([
  [401, 'Sign in again.'],
  [413, 'That is too large to send.'],
  [502, 'The request failed with status 502.'],
])("a framework's own %i is a sentence for the user", async (statusCode, sentence) => {
  const refuse = async () => Response.json({ statusCode }, { status: statusCode });
  const page = await openPage(new Network(refuse));
  expect(page.chat.error?.message).toBe(sentence);
});

describe('a turn', () => {
  test('that is stopped starts no more calls', async () => {
    let sent = 0;
    class Mail {
      @Tool('Sends a mail.')
      async mail() {
        sent += 1;
        await sleep(100);
      }
    }
    const script = Array.from({ length: 10 }, () => reply(toolUse('mail')));
    const { page } = await open(script, { sources: [new Mail()] });
    await page.chat.sendMessage({ text: 'Go' });
    await until(() => sent === 2);
    await page.chat.stop();
    const sentAtStop = sent;
    await until(() => page.chat.status === 'ready');
    await sleep(250);
    expect(page.shown[1]).toMatch(/<cancelled>$/);
    expect([sent, sent < 10]).toEqual([sentAtStop, true]);
  });

  test('is stopped by a stop that comes right after its message', async () => {
    const { page } = await open([() => gate<never>().opened]);
    void page.chat.sendMessage({ text: 'Go' });
    await page.chat.stop();
    await page.shows(['user: Go', 'assistant: <cancelled>']);
  });

  // A user acts long after the page has read the response's first bytes.
  describe.each([
    { how: 'Stop', last: /<cancelled>$/, act: (chat: ConversationHelpers) => chat.stop() },
    {
      how: 'an edit',
      last: /^assistant: Edited$/,
      act(chat: ConversationHelpers) {
        const messageId = chat.messages.findLast(({ role }) => role === 'user')!.id;
        return chat.sendMessage({ text: 'No', messageId });
      },
    },
  ])('is ended by $how', ({ last, act }) => {
    test('while an approved call runs', async () => {
      const started = gate<AbortSignal>();
      class Bank {
        @Tool({ description: 'Pays.', needsApproval: true })
        pay(@Ctx() { signal }: ToolContext) {
          started.open(signal);
          return gate().opened;
        }
      }
      const script = [reply(toolUse('pay', {}, 'p')), reply('Edited')];
      const { page } = await open(script, { ...MAY_APPROVE, sources: [new Bank()] });
      await page.chat.sendMessage({ text: 'Go' });
      await until(() => page.shown.length === 2 && page.chat.status === 'ready');
      page.chat.addToolApprovalResponse({ id: 'p', approved: true });
      const signal = await started.opened;
      await until(() => page.chat.status === 'streaming');

      await act(page.chat);
      await until(() => page.chat.status === 'ready');

      expect(page.shown).toEqual([expect.any(String), expect.stringMatching(last)]);
      expect(signal.aborted).toBe(true);
    });

    test('while the chat is being summarised', async () => {
      const long = { ...reply('A'), usage: { ...reply().usage, input_tokens: 5000 } };
      const script = [long, () => gate<never>().opened, ...replies('Edited', 'Edited')];
      const { page, claude } = await open(script, { chat: { compact: { atTokens: 1000 } } });
      await page.chat.sendMessage({ text: '1'.repeat(20_000) });
      await page.chat.sendMessage({ text: '2' });
      await until(() => claude.requests.length === 2);
      expect(JSON.stringify(claude.requests[1]!.messages.at(-1))).toContain('Write a summary');
      await until(() => page.chat.status === 'streaming');
      expect(page.shown.slice(1)).toEqual(['assistant: A', 'user: 2']);

      await act(page.chat);
      await until(() => page.chat.status === 'ready');

      expect(page.shown.slice(3)).toEqual([expect.stringMatching(last)]);
    });
  });

  test('that failed is an error after a reload too, and retry continues it', async () => {
    const { page, network, claude } = await open([
      reply(toolUse('receipt')),
      apiError(401),
      reply('A'),
    ]);
    await page.chat.sendMessage({ text: 'Go' });
    const failed = ['user: Go', 'assistant: [receipt output-available] <failed>'];
    await page.shows(failed, 'error');
    page.switchTo('chat-2');
    const reloaded = await openPage(network);
    await reloaded.shows(failed, 'error');
    reloaded.chat.retry();
    await reloaded.shows(['user: Go', 'assistant: [receipt output-available] A']);
    expect(network.posts[1].message.id).toBe(network.posts[0].message.id);
    expect(claude.requests).toHaveLength(3);
  });

  test('whose process died shows as failed once its lease has lapsed', async () => {
    const store = memoryStore();
    // It stalls until the end of the test, and so renews no lease.
    const awake = gate();
    const dying = openShop([() => awake.opened.then(() => reply('Late.'))], {
      chat: { store: { ...store, renew: () => awake.opened.then(() => false) }, leaseMs: 300 },
    });
    const lost = dying.chat.send('chat-1', 'Go', OWNER);
    await until(() => dying.claude.requests.length > 0);
    const { page } = await open([reply('A')], { chat: { store } });
    await page.shows(['user: Go', 'assistant: <failed>'], 'error');
    page.chat.regenerate();
    await page.shows(['user: Go', 'assistant: A']);
    awake.open();
    await expect(lost).rejects.toMatchObject({ code: 'LEASE_LOST' });
  });

  test('of another tab streams here too', async () => {
    const rest = gate<string>();
    const { page, browser } = await open([pausedReply('It was', rest.opened)]);
    void browser.sendMessage({ text: 'Go' });
    await page.shows(['user: Go', 'assistant: It was'], 'streaming');
    rest.open(' sent.');
    await page.shows(['user: Go', 'assistant: It was sent.']);
  });

  test('that a background tool starts arrives by itself, after its progress', async () => {
    const exports = new Exports();
    const script = [reply(toolUse('export_all')), reply('Started.'), reply('Three rows.')];
    const { page } = await open(script, { sources: [exports] });
    await page.chat.sendMessage({ text: 'Go' });
    await page.shows(['user: Go', 'assistant: [export_all input-available] (0%) Started.']);
    exports.halfway.open();
    await page.shows(['user: Go', 'assistant: [export_all input-available] (50%) Started.']);
    exports.end.open();
    await page.shows([
      'user: Go',
      'assistant: [export_all output-available] Started.',
      'assistant: Three rows.',
    ]);
  });
});

describe('a call that waits', () => {
  const WAITING = ['user: Go', 'assistant: [refund approval-requested]'];

  test('runs on the click, once, though the user has typed since', async () => {
    const { page, shop, network } = await open([REFUND, ...replies('Hello.', 'Paid.')], {
      ...MAY_APPROVE,
      host: { asyncTools: true },
    });
    await page.chat.sendMessage({ text: 'Go' });
    await page.chat.sendMessage({ text: 'Hi' });
    await page.shows([...WAITING, 'user: Hi', 'assistant: Hello.']);
    const { addToolApprovalResponse: decide } = page.chat;
    decide({ id: 'r', approved: true });
    decide({ id: 'r', approved: false });
    await until(() => shop.refunds.length > 0);
    decide({ id: 'r', approved: true });
    const paid = ['user: Go', 'assistant: [refund output-available]', 'user: Hi'];
    await page.shows([...paid, 'assistant: Hello.', 'assistant: Paid.']);
    expect([shop.refunds, network.posts.length]).toEqual([[500], 3]);
  });

  test("holds a message back until the manager's decision, and then the error clears", async () => {
    const { page, chat } = await open([REFUND, ...replies('Paid.', 'Hello.')]);
    await page.chat.sendMessage({ text: 'Go' });
    await page.chat.sendMessage({ text: 'Hi' });
    await page.shows([...WAITING, 'user: Hi {queued}'], 'error');
    expect(page.chat.error?.message).toContain('waits for approval');
    await chat.decide('chat-1', { r: true }, OWNER);
    const paid = ['user: Go', 'assistant: [refund output-available] Paid.'];
    await page.shows([...paid, 'user: Hi', 'assistant: Hello.']);
  });

  test('still waits after a decision that the user may not make', async () => {
    const { page } = await open([REFUND]);
    await page.chat.sendMessage({ text: 'Go' });
    await page.shows(WAITING);
    page.chat.addToolApprovalResponse({ id: 'r', approved: true });
    await page.shows(WAITING, 'error');
    expect(page.chat.error?.message).toContain('may not approve');
    page.chat.clearError();
    await page.shows(WAITING);
  });

  test('for an answer is announced once, and takes a second answer after an invalid one', async () => {
    const shop = openShop([reply(toolUse('ask_address', {}, 'q')), reply('Thanks.')], {
      sources: [new Questions()],
    });
    const onToolCall = jest.fn();
    const page = await openPage(new Network(shop.handler), { onToolCall });
    const asked = ['user: Go', 'assistant: [ask_address input-available] (?)'];
    await page.chat.sendMessage({ text: 'Go' });
    await page.shows(asked);
    page.chat.addToolOutput({ toolCallId: 'q', output: {} });
    await page.shows(asked, 'error');
    expect(page.chat.error?.message).toContain('street');
    page.chat.addToolOutput({ toolCallId: 'q', output: { street: 'Lane' } });
    await page.shows(['user: Go', 'assistant: [ask_address output-available] Thanks.']);
    const toolCall = { toolCallId: 'q', toolName: 'ask_address', input: {} };
    expect(onToolCall.mock.calls).toEqual([[{ toolCall }]]);
  });

  test('is decided when the user clicks, although an answer is under way', async () => {
    const rest = gate<string>();
    const { page, chat, shop, network } = await open(
      [REFUND, pausedReply('B', rest.opened), reply('Paid.')],
      { ...MAY_APPROVE, host: { asyncTools: true } },
    );
    const decide = jest.spyOn(chat, 'decide');
    await page.chat.sendMessage({ text: '1' });
    await page.chat.sendMessage({ text: '2' });
    await until(() => page.shown[3] === 'assistant: B');

    page.chat.addToolApprovalResponse({ id: 'r', approved: true });
    // An approval is judged by when it reached the server.
    await until(() => decide.mock.calls.length > 0).finally(() => rest.open(''));

    const asked = ['user: 1', 'assistant: [refund output-available]', 'user: 2', 'assistant: B'];
    await page.shows([...asked, 'assistant: Paid.']);
    expect([shop.refunds, network.posts.length]).toEqual([[500], 3]);
  });

  test('for an answer is no longer asked while Claude replies to that', async () => {
    const script = [
      reply(toolUse('ask_address', {}, 'q')),
      pausedReply('Thanks', gate<string>().opened),
    ];
    const { page } = await open(script, { sources: [new Questions()] });
    await page.chat.sendMessage({ text: 'Go' });
    await page.shows(['user: Go', 'assistant: [ask_address input-available] (?)']);

    page.chat.addToolOutput({ toolCallId: 'q', output: { street: 'Lane' } });

    const answered = ['user: Go', 'assistant: [ask_address output-available]', 'assistant: Thanks'];
    await page.shows(answered, 'streaming');
    await page.chat.stop();
  });

  test('for an answer is still asked while Claude replies to a background result', async () => {
    const exports = new Exports();
    const { page } = await open(
      [
        reply(toolUse('ask_address', {}, 'q'), toolUse('export_all', {}, 'e')),
        reply('Begun.'),
        pausedReply('Exported', gate<string>().opened),
      ],
      { sources: [new Questions(), exports] },
    );
    await page.chat.sendMessage({ text: 'Go' });
    await until(() => page.shown[1]?.includes('(?)') && page.chat.status === 'ready');

    exports.halfway.open();
    exports.end.open();
    await until(() => page.shown.at(-1)!.includes('Exported'));

    expect(page.shown[1]).toContain('[ask_address input-available] (?)');
    await page.chat.stop();
  });
});

test('the list gains a new chat, and marks one that has changed since it was left', async () => {
  const { page, network, chat } = await open([REFUND, ...replies('Hello.', 'Paid.')]);
  const options = { headers: { user: 'customer-1' }, fetch: network.fetch, current: 'chat-1' };
  const list = render(hooks.useConversationList, options);
  const listed = () => list.current.chats.map(({ title, hasNews }) => title + (hasNews ? '!' : ''));
  await page.chat.sendMessage({ text: 'Refund' });
  await page.shows(['user: Refund', 'assistant: [refund approval-requested]']);
  page.switchTo('chat-2');
  list.update({ ...options, current: 'chat-2' });
  await page.chat.sendMessage({ text: 'Hi' });
  await page.shows(['user: Hi', 'assistant: Hello.']);
  await until(() => listed().length === 2);
  expect(listed()).toEqual(['Hi', 'Refund']);
  await chat.decide('chat-1', { r: true }, OWNER);
  await until(() => listed()[0] === 'Refund!');
  list.update(options);
  await until(() => listed()[0] === 'Refund');
});

test('a list that is refused is asked for less and less often, until it is given again', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  let isRefused = true;
  const askedAt: number[] = [];
  const start = Date.now();
  const fetch = async () => {
    askedAt.push((Date.now() - start) / 1000);
    return Response.json({ chats: [] }, { status: isRefused ? 429 : 200 });
  };
  const pass = async (seconds: number) => {
    for (let second = 0; second < seconds; second++) {
      await new Promise(setImmediate);
      jest.advanceTimersByTime(1000);
    }
  };
  try {
    render(hooks.useConversationList, { fetch });
    await pass(100);
    isRefused = false;
    await pass(58);
  } finally {
    jest.useRealTimers();
  }

  expect([...new Set(askedAt)].slice(0, 8)).toEqual([0, 6, 18, 42, 90, 150, 153, 156]);
});

test('without an id, the hook says what to write', () => {
  expect(() => hooks.useConversation({} as never)).toThrow('Write useConversation({ id })');
});
