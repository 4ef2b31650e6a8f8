import { Conversations, memoryStore, ToolHost } from 'toolhost';
import type { ConversationsOptions, ConversationStore } from 'toolhost';
import { calling, counting, obedient, ordersOf, querying, ROWS } from '../run/kept/support';
import { rowsIn, Shop } from '../run/kept/support';
import { sleep } from '../support/conversation';
import { params } from './stores/desk';

/** One process of an app. */
function app(store: ConversationStore, options: Partial<ConversationsOptions> = {}) {
  const shop = new Shop();
  const claude = obedient();
  const chat = new Conversations(new ToolHost([shop]), claude.client, {
    params,
    store,
    ...options,
  });
  const say = async (text: string, more: object = {}, id = 'c') =>
    (await chat.send(id, text, more)).text;
  const count = async (id: string) => rowsIn(await say(counting(id)));
  return { shop, chat, say, count };
}

/** A store that counts the characters which are read from it, and notes the keys of large entries. */
function watched() {
  const inner = memoryStore();
  const seen = { chars: 0, reads: 0, keys: [] as string[], isDown: false };
  const counted = <T extends { text: string }>(items: T[]) => {
    for (const { text } of items) seen.chars += text.length;
    return items;
  };
  const store: ConversationStore = {
    ...inner,
    async read(...args) {
      const found = await inner.read(...args);
      seen.reads += 1;
      return { ...found, records: counted(found.records) };
    },
    lookUp: async (...args) => counted(await inner.lookUp(...args)),
    async put(lease, entries, listing) {
      const large = entries.filter(({ text }) => text.length > 100_000);
      if (seen.isDown && large.length > 0) throw new Error('Down');
      if (entries.some(({ text }) => text.includes('\0'))) throw new Error('No store takes a NUL');
      seen.keys.push(...large.map(({ key }) => key));
      return inner.put(lease, entries, listing);
    },
  };
  const keptChars = async () =>
    (await inner.lookUp('c', seen.keys)).reduce((sum, { text }) => sum + text.length, 0);
  return { store, seen, keptChars };
}

test('another process queries a result, and a turn without a query reads none', async () => {
  const { store, seen, keptChars } = watched();
  await app(store).say(calling('list', 'a'));
  const other = app(store);
  seen.chars = 0;
  await other.say('Hello again.');
  await other.chat.get('c');
  expect(seen.chars).toBeLessThan(40_000);
  expect(await other.count('a')).toEqual([['ann', ROWS]]);
  expect(seen.chars).toBeGreaterThan(await keptChars());
});

test('a result is kept if it comes after its turn, or from `complete`', async () => {
  const store = memoryStore();
  const { shop, chat, say } = app(store);
  const open = shop.hold();
  await say(calling('dump', 'a', 'background'));
  await say(calling('move', 'b', 'late'));
  await say(calling('later', 'c'));
  open();
  await chat.complete('c', 'c', ordersOf('deferred'));
  await chat.close();
  const { count } = app(store);
  expect(await count('a')).toEqual([['background', ROWS]]);
  expect(await count('b')).toEqual([['late', ROWS]]);
  expect(await count('c')).toEqual([['deferred', ROWS]]);
});

test('a result outlasts an outage of the store', async () => {
  const { store, seen } = watched();
  const { chat, say, count } = app(store);
  seen.isDown = true;
  await say(calling('list', 'a'));
  expect(await count('a')).toEqual([['ann', ROWS]]);
  seen.isDown = false;
  await chat.close();
  expect(await app(store).count('a')).toEqual([['ann', ROWS]]);
});

test('a text with a NUL is kept', async () => {
  const { store } = watched();
  const { shop, say } = app(store);
  shop.value = `${'A line.\n'.repeat(20_000)}The\0end`;
  await say(calling('list', 'a'));
  expect(await app(store).say(querying({ id: 'a', search: 'end' }))).toContain('The␀end');
});

test('no other conversation reaches a result, whatever id it asks for', async () => {
  const { store, seen } = watched();
  const { say } = app(store);
  await say(calling('list', 'a'));
  await say(calling('list', 'b', 'bob'), {}, 'other');
  for (const id of ['a', seen.keys[0]!, seen.keys[0]!.slice('kept:'.length), 'x'.repeat(5000)])
    expect(await say(counting(id), {}, 'other')).toContain('No result is kept');
});

test.each(['delete', 'purge'])(
  '%s removes the results, and bars one that comes later',
  async (how) => {
    const { store, keptChars } = watched();
    const { shop, chat, say } = app(store);
    await say(calling('list', 'a'));
    const open = shop.hold();
    await say(calling('move', 'b'));
    expect(await keptChars()).toBeGreaterThan(0);
    await sleep(10);
    await (how === 'delete' ? chat.delete('c') : chat.purge({ olderThanMs: 1 }));
    await say('A new chat under the old id.');
    open();
    await sleep(50);
    await chat.close();
    expect(await keptChars()).toBe(0);
  },
);

describe('an edit', () => {
  test('ends the results of the calls that it replaces, and no others', async () => {
    const { store, keptChars } = watched();
    const { say, count } = app(store);
    await say(calling('list', 'a', 'one'));
    const before = await keptChars();
    await say(calling('list', 'a', 'two'), { messageId: 'm' });
    await say(calling('list', 'b'));
    await say('Rather not.', { replaces: 'm' });
    expect(await keptChars()).toBe(before);
    for (const id of ['a:2', 'b']) expect(await say(counting(id))).toContain('is gone, since');
    await say(calling('list', 'a', 'three'));
    expect([await count('a'), await count('a:3')]).toEqual([[['one', ROWS]], [['three', ROWS]]]);
  });

  test("leaves an earlier call's result, which is delivered again", async () => {
    const { chat, say, count } = app(memoryStore());
    await say(calling('later', 'a'));
    await say('Meanwhile.', { messageId: 'm' });
    await chat.complete('c', 'a', ordersOf('ann'));
    await say('Rather this.', { replaces: 'm' });
    expect(await count('a')).toEqual([['ann', ROWS]]);
  });

  test('bars the result of a replaced call that ends later', async () => {
    const { shop, say } = app(memoryStore());
    await say(calling('list', 'z'));
    const open = shop.hold();
    await say(calling('move', 'a'), { messageId: 'm' });
    await say('Rather not.', { replaces: 'm' });
    open();
    await sleep(50);
    expect(await say(counting('a'))).toContain('is gone, since');
  });
});

describe('history', () => {
  const found = (search?: string) =>
    querying({ id: 'history', search, select: ['text'], limit: 5 });

  test('spans every summary, without replaced branches and refused turns', async () => {
    const store = memoryStore();
    const [{ say, count }, eager] = [app(store), app(store, { compact: { atTokens: 1 } })];
    await say('The parcel code is K-1.');
    await say(calling('list', 'a'));
    await say('Forbidden code K-2.');
    await say('Never mind.');
    await eager.say('Summary one.');
    await say('The wrong code is K-3.', { messageId: 'm' });
    await eager.say('Summary two.');
    await say('The gate code is K-4.', { replaces: 'm' });
    await eager.say('Summary three.');
    expect(rowsIn(await say(found('K-')))).toEqual([
      ['The parcel code is K-1.'],
      ['The gate code is K-4.'],
    ]);
    expect(await count('a')).toEqual([['ann', ROWS]]);
  });

  test('stops reading once it has gathered its fill, and says so', async () => {
    const { store, seen } = watched();
    const [{ say }, eager] = [app(store), app(store, { compact: { atTokens: 1 } })];
    await say('The parcel code is K-1.');
    for (let history = 0; history < 8; history++) {
      await say('word '.repeat(200_000));
      await say('Thanks.');
      await eager.say('Go on.');
    }
    seen.reads = 0;
    expect(await say(found())).toMatch(/Only the newest \d+ replaced messages were searched/);
    expect(seen.reads).toBeLessThan(8);
    expect(rowsIn(await say(found('K-')))).toEqual([['The parcel code is K-1.']]);
  });
});
