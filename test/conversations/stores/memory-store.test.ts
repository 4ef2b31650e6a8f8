import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { memoryStore, type ConversationStore, type Entry } from 'toolhost';
import { storeContract } from 'toolhost/testing';
import { sleep } from '../../support/conversation';
import { desk } from './desk';
import { testStore } from './every-store';

testStore(memoryStore);

describe('storeContract catches a store that', () => {
  type Flaw = (store: ConversationStore) => Partial<ConversationStore>;

  const flaws: [string, string, Flaw][] = [
    ['gives a lease to all', 'keeps others out', () => ({ acquire: async () => true })],
    ['renews any lease', 'only its holder', () => ({ renew: async () => true })],
    [
      'says that a fenced write got through',
      'can write until',
      (store) => ({ append: (...args) => store.append(...args).then(() => true) }),
    ],
    [
      'checks the lease, and writes later',
      'races with a takeover',
      (store) => ({
        async append(lease, record) {
          const isHeld = await store.renew(lease, 0);
          await sleep(1);
          await store.append(lease, record);
          return isHeld;
        },
      }),
    ],
    [
      'reads records and leases apart',
      'read shows a lease',
      (store) => ({
        async read(...args) {
          const { records } = await store.read(...args);
          await sleep(1);
          return { records, leases: (await store.read(...args)).leases };
        },
      }),
    ],
    [
      'ignores snapshots',
      'from the last snapshot',
      (store) => ({ read: (id) => store.read(id, { after: -1 }) }),
    ],
    [
      'cuts long texts',
      'several megabytes',
      (store) => ({
        append: (lease, one) => store.append(lease, { ...one, text: one.text.slice(0, 65_535) }),
      }),
    ],
    [
      'ignores case in ids',
      'look alike',
      (store) => ({ read: (id, from) => store.read(id.toLowerCase(), from) }),
    ],
    [
      'has no pages',
      'a page starts after',
      (store) => ({ pending: ({ limit }) => store.pending({ limit }) }),
    ],
    [
      'has no end to a range',
      'a range is read',
      (store) => ({
        read: (id, range) => store.read(id, range && 'upTo' in range ? undefined : range),
      }),
    ],
    [
      'says that a fenced put got through',
      'put needs a lease',
      (store) => ({ put: (...args) => store.put(...args).then(() => true) }),
    ],
    [
      'keeps entries where a delete does not look',
      'no entry outlives',
      (store) => {
        const kept: Entry[] = [];
        return {
          put: async (_, entries) => kept.push(...entries) > 0,
          lookUp: async (...args) => [...(await store.lookUp(...args)), ...kept],
        };
      },
    ],
    [
      "lists everyone's conversations to an owner",
      'listed by their last record',
      (store) => ({ list: (page) => store.list({ ...page, principal: undefined }) }),
    ],
    [
      'pages a list by time alone',
      'pages of a list',
      (store) => ({
        list: ({ after, ...page }) => store.list({ ...page, after: after && { ...after, id: '' } }),
      }),
    ],
    [
      'ignores age',
      'age counts',
      (store) => ({ list: (page) => store.list({ ...page, olderThanMs: undefined }) }),
    ],
    [
      "lists everyone's calls to an owner",
      "an owner's pending calls",
      (store) => ({ pending: (page) => store.pending({ ...page, principal: undefined }) }),
    ],
    [
      'gives the time of reading for a call',
      'keeps the time',
      (store) => ({
        pending: async (page) =>
          (await store.pending(page)).map((call) => ({ ...call, requestedAt: Date.now() })),
      }),
    ],
    ['deletes nothing', 'delete leaves only', () => ({ delete: async () => true })],
  ];

  test.each(flaws)('%s', async (_, checkName, flaw) => {
    const store = memoryStore();
    const check = storeContract(() => ({ ...store, ...flaw(store) })).find(({ name }) =>
      name.includes(checkName),
    );
    await expect(check!.run()).rejects.toMatchObject({ code: 'ERR_ASSERTION' });
  });
});

test('storeContract says so if it gets a store, or one that is not empty', async () => {
  const store = memoryStore();
  expect(() => storeContract(store as any)).toThrow('takes a function that gives an empty store');
  const [first, second] = storeContract(() => store);
  await first!.run();
  await expect(second!.run()).rejects.toThrow('needs an empty store');
});

test('a store that lacks entries and lists is refused at once, with the way to upgrade it', () => {
  const older = { ...memoryStore(), put: undefined, lookUp: undefined, list: undefined };
  expect(() => desk(older as any)).toThrow(/put, lookUp, list\..*A store of your own/);
});

test('equal entries are held once, and freed with the last conversation that has them', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const megabytes = () => (collect(), process.memoryUsage().heapUsed / 1e6);
  const store = memoryStore();
  const leases = ['a', 'b', 'c', 'd'].map((id) => ({
    conversationId: id,
    name: 'turn',
    holder: 'test',
  }));
  const begin = async (lease: (typeof leases)[number]) => {
    const entries = [{ key: 'tools', text: JSON.parse(`"${'x'.repeat(40e6)}"`) }];
    await store.acquire(lease, 60_000);
    await store.append(lease, { position: 0, text: 'first', isSnapshot: true, entries });
  };
  for (const lease of leases) await begin(lease);
  const copiesFreedBy = async (deleted: typeof leases) => {
    const before = megabytes();
    for (const lease of deleted) await store.delete(lease);
    return Math.abs(Math.round((before - megabytes()) / 40));
  };
  expect(await copiesFreedBy(leases.slice(1))).toBe(0);
  expect(await copiesFreedBy(leases.slice(0, 1))).toBe(1);
  expect(await store.list({ limit: 1 })).toEqual([]);
});
