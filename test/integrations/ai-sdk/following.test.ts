import { Conversations, memoryStore, Tool, ToolHost } from 'toolhost';
import type { ConversationStore } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import type { ChatHistory, ChatList } from 'toolhost/ai-sdk';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { sleep } from '../../support/conversation';
import { API, Browser, expectShown } from './browser';
import { gate, openShop, pausedReply, until } from './shop';

const OWNER = { context: 'customer-1' };
const json = async <T>(response: Promise<Response>) => (await (await response).json()) as T;

describe('resume: true', () => {
  const WHOLE = ['user: Go', 'assistant: Looking. [find output-available] It was sent.'];
  async function halfway() {
    const [store, rest] = [memoryStore(), gate<string>()];
    const script = [
      reply('Looking.', toolUse('find', { id: 7 })),
      pausedReply('It was', rest.opened),
    ];
    const shop = openShop(script, { chat: { store } });
    void shop.browser.sendMessage({ text: 'Go' });
    await until(() => shop.browser.shown[1]?.endsWith('It was'));
    return { ...shop, store, end: () => rest.open(' sent.') };
  }

  test('joins in mid-sentence, in place of the part that a reload gave', async () => {
    const { handler, end } = await halfway();
    const reloaded = new Browser(handler);
    expect((await reloaded.reload()).busy).toBe(true);
    const joined = reloaded.resumeStream();
    await until(() => reloaded.shown[1]?.endsWith('It was'));
    end();
    await joined;
    await expectShown(reloaded, WHOLE);
  });

  test('on another process gives each stored step', async () => {
    const { store, end, browser } = await halfway();
    const other = openShop([], { chat: { store } }).browser;
    other.messages = browser.messages.slice(0, 1);
    const joined = other.resumeStream();
    await until(() => other.shown[1] === 'assistant: Looking. [find output-available]');
    end();
    await joined;
    await expectShown(other, WHOLE);
  });
});

test('a GET with unless waits until the chat changes', async () => {
  const { browser, chat } = openShop([reply(toolUse('refund', { cents: 5 }, 'r')), reply('Paid.')]);
  await browser.sendMessage({ text: 'Go' });
  const { version } = await browser.reload();
  const changed = json<ChatHistory>(browser.get(`?id=chat-1&unless=${version}`));
  expect(await Promise.race([changed, sleep(100)])).toBeUndefined();
  await chat.decide('chat-1', { r: true }, OWNER);
  expect(JSON.stringify(await changed)).not.toContain('approval-requested');
});

test('a GET that waits is answered when the Conversations closes', async () => {
  const { browser, chat } = openShop([]);
  const { version } = await browser.reload();
  const waiting = json<ChatHistory>(browser.get(`?id=chat-1&unless=${version}`));
  await sleep(20);
  await chat.close();
  expect(await Promise.race([waiting, sleep(5000)])).toMatchObject({ version });
});

test('the history comes in pages, whose messages keep their ids', async () => {
  const { browser } = openShop(['A', 'B', 'C'].map((text) => reply(text)));
  for (const text of ['1', '2', '3']) await browser.sendMessage({ text });
  const last = await json<ChatHistory>(browser.get('?id=chat-1&last=2'));
  const first = await json<ChatHistory>(browser.get(`?id=chat-1&before=${last.messages[0]!.id}`));
  expect([first.hasMore, last.hasMore, last.messages.length]).toEqual([false, true, 4]);
  const ids = [...first.messages, ...last.messages].map(({ id }) => id);
  expect(ids).toEqual(browser.messages.map(({ id }) => id));
});

test('a call that waits keeps its id, though Claude used that before the page', async () => {
  const calls = [toolUse('find', { id: 1 }, 'c'), toolUse('refund', { cents: 5 }, 'c')];
  const { browser } = openShop([reply(calls[0]!), reply('Found.'), reply(calls[1]!)]);
  for (const text of ['1', '2']) await browser.sendMessage({ text });
  const { messages } = await json<ChatHistory>(browser.get('?id=chat-1&last=1'));
  expect(messages[1]?.parts[1]).toMatchObject({ toolCallId: 'c:2', state: 'approval-requested' });
});

test("the list has the user's own chats, in pages", async () => {
  const { browser, chat } = openShop(Array(4).fill(reply('Hi')));
  for (const id of ['a', 'b c', 'd'])
    await chat.send(id, `About ${id}`, OWNER).then(() => sleep(2));
  await chat.send('other', 'Private', { context: 'customer-2' });
  const page = await json<ChatList>(browser.get('?list&limit=2'));
  const rest = await json<ChatList>(browser.get(`?list&after=${encodeURIComponent(page.next!)}`));
  expect([...page.chats, ...rest.chats].map(({ title }) => title)).toEqual([
    'About d',
    'About b c',
    'About a',
  ]);
  expect(rest.next).toBeUndefined();
});

test('without users there is no list', async () => {
  const options = { params: { model: 'scripted', max_tokens: 1 }, store: memoryStore() };
  const handler = chatHandler(new Conversations(new ToolHost([]), fakeClaude([]).client, options));
  expect((await handler(new Request(`${API}?list`))).status).toBe(404);
});

test('a POST reads no more of a long chat than of a short one', async () => {
  const inner = memoryStore();
  let chars = 0;
  const counted = <T>(value: T) => ((chars += JSON.stringify(value).length), value);
  const store: ConversationStore = {
    ...inner,
    read: async (...args) => counted(await inner.read(...args)),
    lookUp: async (...args) => counted(await inner.lookUp(...args)),
  };
  const script = Array(400).fill(reply('x'.repeat(1000)));
  const { browser } = openShop(script, { chat: { store, compact: { atTokens: 1 } } });
  const reads: number[] = [];
  for (let turn = 0; turn < 80; turn++) {
    chars = 0;
    await browser.sendMessage({ text: `Turn ${turn}` });
    reads.push(chars);
  }
  expect(browser.error).toBeUndefined();
  expect(Math.max(...reads.slice(-10))).toBeLessThan(1.5 * Math.max(...reads.slice(0, 10)));
});

test('a slow tool does not leave the stream silent', async () => {
  const end = gate<string>();
  class Slow {
    @Tool('Takes long.')
    work() {
      return end.opened;
    }
  }
  const intervals = jest.spyOn(globalThis, 'setInterval');
  const { browser } = openShop([reply(toolUse('work')), reply('Done.')], { sources: [new Slow()] });
  const sent = browser.sendMessage({ text: 'Go' });
  await until(() => browser.shown[1]);
  const [tick, ms] = intervals.mock.calls[0]!;
  intervals.mockRestore();
  expect(ms).toBe(10_000);
  tick();
  end.open('Worked.');
  await sent;
  expect(browser.exchanges[0]?.text).toContain('\n\n: keep-alive\n\n');
  await expectShown(browser, ['user: Go', 'assistant: [work output-available] Done.']);
});
