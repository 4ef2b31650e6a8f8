import { Conversations, memoryLedger, memoryStore, ToolHost } from 'toolhost';
import type { ConversationStore } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, DeskTools, params } from './stores/desk';
import { ended, pass, through, useFakeClock } from './stores/faults';

const DAY = 86_400_000;
const idsOf = (list: { id: string }[]) => list.map(({ id }) => id);

useFakeClock();

function ownerless(store: ConversationStore) {
  return new Conversations(new ToolHost([]), fakeClaude(() => reply('Hi.')).client, {
    params,
    store,
  });
}

describe('lists', () => {
  test("list gives an owner's chats, the latest first, in pages", async () => {
    const { chat } = desk(memoryStore());
    const createdAt = Date.now();
    for (const id of ['a"\n', 'b', 'c']) await ended(chat.send(id, `About\n "${id[0]}".`));
    await ended(chat.send('d', 'Secret.', { context: 'bob' }));
    const updatedAt = Date.now();
    await ended(chat.send('a"\n', 'More.'));

    const [first] = await chat.list({ limit: 1 });
    expect(first).toStrictEqual({ id: 'a"\n', title: 'About "a".', createdAt, updatedAt });
    expect(idsOf(await chat.list({ after: first }))).toEqual(['c', 'b']);
    expect(idsOf(await chat.list({ context: 'bob' }))).toEqual(['d']);
  });

  test('listAll finds a chat with no owner, which list shows once it has one', async () => {
    const store = memoryStore();
    const { chat } = desk(store);
    await ended(ownerless(store).send('old', 'Hello.'));
    await ended(chat.send('new', 'Hello.'));
    expect(await chat.listAll()).toMatchObject([
      { id: 'new', principal: 'ann' },
      { id: 'old', principal: undefined },
    ]);
    await chat.setOwner('old', 7);
    expect(await chat.list({ context: 7 })).toMatchObject([{ id: 'old', title: 'Hello.' }]);
    await expect(ownerless(store).list()).rejects.toThrow(/no principal/);
  });

  test("pending gives one owner's calls, and since when each has waited", async () => {
    const { chat } = desk(memoryStore());
    await ended(chat.send('a', 'refund A'));
    const requestedAt = Date.now();
    await ended(chat.send('b', 'refund B', { context: 7 }));
    await ended(chat.send('b', 'Hello?', { context: 7 }));
    expect(await chat.pending({ principal: 7 })).toMatchObject([
      { conversationId: 'b', requestedAt },
    ]);
    expect(await chat.pending()).toHaveLength(2);
  });

  test.each([
    ['pending', { principal: undefined }, /principal is undefined/],
    ['pending', { principal: null }, /principal must be/],
    ['purge', { principal: undefined, olderThanMs: 0 }, /principal is undefined/],
    ['purge', { principal: 'ann', olderThanMs: undefined }, /olderThanMs is undefined/],
    ['purge', { principal: '' }, /principal must be/],
    ['purge', { olderThanMs: NaN }, /olderThanMs must be/],
    ['purge', { olderThan: 5 }, /no option/],
    ['purge', {}, /needs a filter/],
    ['purge', undefined, /needs a filter/],
    ['list', { after: 'a' }, /last item/],
    ['listAll', { principal: 'ann' }, /no option/],
  ])('%s refuses %j', async (method, options, message) => {
    const { chat } = desk(memoryStore());
    await ended(chat.send('a', 'refund A'));
    await expect((chat as any)[method](options)).rejects.toThrow(message);
    expect(await chat.listAll()).toHaveLength(1);
  });
});

describe('purge', () => {
  test("deletes all of an owner's chats, a page at a time, and stops those that run", async () => {
    const shared = memoryStore();
    let largestPage = 0;
    const store = through(shared, (name, operation, [page]) => {
      if (name === 'list') largestPage = Math.max(largestPage, page.limit);
      return operation();
    });
    const { chat, tools, errors } = desk(shared);
    await Promise.all(Array.from({ length: 160 }, (_, n) => chat.send(`chat ${n}`, 'refund A')));
    await ended(chat.send('bob', 'refund B', { context: 'bob' }));
    const finish = tools.hold();
    await ended(chat.send('reporting', 'report A'));
    const paying = chat.send('paying', 'pay A');
    await pass(100);

    expect(await ended(desk(store).chat.purge({ principal: 'ann' }))).toBe(162);
    expect(await paying).toMatchObject({ reason: 'cancelled' });
    finish();
    await ended(chat.close());
    expect([idsOf(await chat.listAll()), (await chat.pending()).length, errors]).toEqual([
      ['bob'],
      1,
      [],
    ]);
    expect(largestPage).toBeLessThanOrEqual(100);
  });

  test('by age counts from the last write, and skips a chat in which something runs', async () => {
    const store = memoryStore();
    const { chat, tools } = desk(store, { leaseMs: 20 * DAY });
    await ended(ownerless(store).send('ownerless', 'Hello.'));
    for (const id of ['old', 'revived']) await ended(chat.send(id, 'Hello.'));
    tools.hold();
    void chat.send('paying', 'pay A');
    await pass(100);
    await ended(chat.send('reporting', 'report A'));
    jest.setSystemTime(Date.now() + 2 * DAY);
    await ended(chat.send('revived', 'Again.'));
    await ended(chat.send('bob', 'Hello.', { context: 'bob' }));

    expect(await ended(chat.purge({ olderThanMs: DAY }))).toBe(2);
    expect(idsOf(await chat.listAll())).toEqual(['bob', 'revived', 'reporting', 'paying']);
    expect(await ended(chat.purge({ principal: 'ann', olderThanMs: DAY }))).toBe(2);
    expect(idsOf(await chat.listAll())).toEqual(['bob', 'revived']);
  });

  test.each([
    ['written to', { olderThanMs: DAY }, (chat: Conversations) => chat.send('c', 'Again.')],
    [
      'made anew by another user',
      { principal: 'ann' },
      (chat: Conversations) =>
        chat.delete('c').then(() => chat.send('c', 'Mine.', { context: 'bob' })),
    ],
  ])('spares a chat that is %s just after it was listed', async (_, filter, change) => {
    const shared = memoryStore();
    const { chat } = desk(shared);
    await ended(chat.send('c', 'Hello.'));
    jest.setSystemTime(Date.now() + 2 * DAY);
    let lists = 0;
    const store = through(shared, async (name, operation) => {
      const answer = await operation();
      if (name === 'list' && lists++ === 0) await change(chat);
      return answer;
    });
    expect(await ended(desk(store).chat.purge(filter))).toBe(0);
    expect(await chat.listAll()).toHaveLength(1);
  });
});

describe.each([
  ['delete', (chat: Conversations) => chat.delete('c')],
  ['purge', (chat: Conversations) => chat.purge({ principal: 'ann' })],
])('%s', (_, remove) => {
  test.each([
    ['whole', false],
    ['damaged', true],
  ])("removes a %s chat and its ledger's rows", async (__, isDamaged) => {
    const ledger = memoryLedger();
    const claim = jest.spyOn(ledger, 'claim');
    const shared = memoryStore();
    const damage = { isDone: false };
    const store = through(shared, async (name, operation) => {
      const answer: any = await operation();
      if (name !== 'read' || !damage.isDone) return answer;
      return { ...answer, records: answer.records.filter(({ position }: any) => position > 0) };
    });
    const host = new ToolHost([new DeskTools()], {
      ledger,
      principal: (user: any) => user ?? 'ann',
    });
    const claude = fakeClaude([reply(toolUse('refund', { order: 'A' })), reply('Done.')]);
    const chat = new Conversations(host, claude.client, { params, store });
    const { pending } = await ended(chat.send('c', 'Go.'));
    await ended(chat.decide('c', { [pending[0]!.id]: true }));
    const [key, decision] = claim.mock.calls[0]!;
    damage.isDone = isDamaged;
    expect(
      await chat.get('c').then(
        () => 'whole',
        ({ code }) => code,
      ),
    ).toBe(isDamaged ? 'DAMAGED' : 'whole');

    expect(await rejection(chat.delete('c', { context: 'bob' }))).toMatchObject({
      code: 'NOT_OWNER',
    });
    expect(await ledger.claim(key, decision, 1)).toMatchObject({ status: 'finished' });
    await ended<unknown>(remove(chat));
    expect([await chat.get('c'), await chat.listAll()]).toEqual([undefined, []]);
    expect(await ledger.claim(key, decision, 1)).toEqual({ status: 'claimed' });
  });
});
