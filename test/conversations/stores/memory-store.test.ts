import { memoryStore, type ConversationStore } from 'toolhost';
import { storeContract } from 'toolhost/testing';
import { sleep } from '../../support/conversation';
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
