import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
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

test('equal entries are held once, and freed with the last conversation that has them', () => {
  // In a process of its own, since the heap of this one also frees what other test files have left.
  const path = join(__dirname, '../../../src/conversations/storage/memory-store.ts');
  const input = `
    ${transformSync(readFileSync(path, 'utf8'), { loader: 'ts' }).code}
    const store = memoryStore();
    const leaseOf = (conversationId) => ({ conversationId, name: 'turn', holder: 'test' });
    async function begin(id) {
      const entries = [{ key: 'tools', text: JSON.parse('"' + 'x'.repeat(40e6) + '"') }];
      await store.acquire(leaseOf(id), 60_000);
      await store.append(leaseOf(id), { position: 0, text: 'first', isSnapshot: true, entries });
    }
    const copies = [];
    async function count() {
      await new Promise((resolve) => setTimeout(resolve));
      gc();
      copies.push(Math.round(process.memoryUsage().heapUsed / 40e6));
    }
    for (const id of 'abcd') await begin(id);
    await count();
    for (const id of 'bcd') await store.delete(leaseOf(id));
    await count();
    await store.delete(leaseOf('a'));
    await count();
    console.log(JSON.stringify({ copies, listed: await store.list({ limit: 1 }) }));
  `;
  const output = execFileSync(process.execPath, ['--expose-gc', '--input-type=module'], { input });
  expect(JSON.parse(String(output))).toEqual({ copies: [1, 1, 0], listed: [] });
});
