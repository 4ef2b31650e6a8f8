import { backfillListings, Conversations } from 'toolhost';
import { fakeClaude } from 'toolhost/testing';
import { inMemory } from '../../releases/fixtures';
import { LISTED } from '../../releases/migration';
import { obey, params, shop } from '../../releases/shop';
import { sleep } from '../../support/conversation';
import { through } from './faults';

const IDS = LISTED.map(({ id }) => id);

test('the chats of f438336 get the owners and titles that Postgres finds, and keep their times', async () => {
  const { store } = await inMemory();
  const before = await store.list({ limit: 100 });
  const { leases } = await store.read('owned');
  expect(await store.pending({ limit: 100, principal: 'ann' })).toEqual([]);
  await sleep(5);

  async function* ids() {
    yield* IDS;
  }
  expect(await backfillListings(store, ids())).toEqual([]);
  expect(await backfillListings(store, IDS)).toEqual([]);

  expect(await store.list({ limit: 100 })).toEqual(
    before.map(({ id, createdAt, updatedAt }) => ({
      ...LISTED.find((one) => one.id === id),
      createdAt,
      updatedAt,
    })),
  );
  expect(await store.pending({ limit: 100, principal: 'ann' })).toHaveLength(2);
  expect((await store.read('owned')).leases).toEqual(leases);
});

test('it goes on past a chat that is missing or damaged, and names them', async () => {
  const { store } = await inMemory();
  const lease = { conversationId: 'damaged', name: 'turn', holder: 'test' };
  await store.acquire(lease, 60_000);
  await store.append(lease, { position: 0, text: '{"v":1,', isSnapshot: true });
  expect(await backfillListings(store, ['missing', 'damaged', 'kept'])).toEqual([
    'missing',
    'damaged',
  ]);
  expect(await store.list({ limit: 100, principal: 'bob' })).toMatchObject([{ id: 'kept' }]);
});

test('an owner that is set meanwhile stays', async () => {
  const { store } = await inMemory();
  const { host } = shop({ hasOwners: true });
  const chat = new Conversations(host, fakeClaude(obey).client, { params, store });
  const slow = through(store, async (name, operation) => {
    if (name === 'put') await chat.setOwner('ownerless', 'carol');
    return operation();
  });
  await backfillListings(slow, ['ownerless']);
  expect(await store.list({ limit: 100, principal: 'carol' })).toMatchObject([{ id: 'ownerless' }]);
});

test.each([['owned'], [undefined], [[{ id: 'owned' }]]])(
  '%j is no list of ids',
  async (ids: any) => {
    await expect(backfillListings((await inMemory()).store, ids)).rejects.toThrow(
      /list of ids|id is text/,
    );
  },
);
