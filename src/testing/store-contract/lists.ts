import assert from 'node:assert/strict';
import type { ConversationStore, Lease, Listing } from '../../index';
import { hold, LONG_MS, record, sleep } from './support';
import type { Checks } from './support';

type Page = Parameters<ConversationStore['list']>[0];

const DAY_MS = 86_400_000;

async function idsOf(store: ConversationStore, page?: Partial<Page>): Promise<string[]> {
  return Array.from(await store.list({ limit: 100, ...page }), ({ id }) => id);
}

/** What is listed first, as a plain object of this realm. */
async function latest(
  store: ConversationStore,
): Promise<Listing & { createdAt: number; updatedAt: number }> {
  const [first] = await store.list({ limit: 1 });
  assert.ok(first, 'list gave nothing.');
  const { principal, title, createdAt, updatedAt } = first;
  return { principal, title, createdAt, updatedAt };
}

async function begin(store: ConversationStore, id: string, principal?: string): Promise<Lease> {
  const lease = await hold(store, id);
  await store.append(lease, { ...record(0, 'first'), listing: { principal, title: id } });
  return lease;
}

/** `list`, and the listing of a record. */
export const LISTS: Checks = {
  async "conversations are listed by their last record, everyone's or one owner's"(store) {
    const lease = await begin(store, 'b', 'ann');
    for (const [id, principal] of Object.entries({ c: 'bob', a: 'ann', d: undefined })) {
      await sleep();
      await begin(store, id, principal);
    }
    await hold(store, 'only a lease');
    assert.deepEqual(await idsOf(store), ['d', 'a', 'c', 'b']);
    assert.deepEqual(await idsOf(store, { principal: 'ann', limit: 1 }), ['a']);
    assert.deepEqual(await idsOf(store, { principal: '' }), []);
    assert.deepEqual(await idsOf(store, { id: 'c' }), ['c']);
    assert.deepEqual(await idsOf(store, { id: 'c', principal: 'ann' }), []);
    assert.deepEqual(await idsOf(store, { id: 'c', olderThanMs: LONG_MS }), []);
    assert.deepEqual(await idsOf(store, { id: 'only a lease' }), []);

    await sleep();
    await store.append(lease, record(1, 'second'));
    assert.deepEqual(await idsOf(store, { principal: 'ann' }), ['b', 'a']);
    await store.delete(lease);
    assert.deepEqual(await idsOf(store), ['d', 'a', 'c']);
  },

  async 'a listing stays until another comes, and only a new record moves the time'(store) {
    const lease = await begin(store, 'a');
    const first = await latest(store);
    const { createdAt } = first;
    assert.deepEqual(first, { principal: undefined, title: 'a', createdAt, updatedAt: createdAt });
    assert.ok(Number.isInteger(createdAt) && Math.abs(createdAt - Date.now()) < DAY_MS);

    await sleep();
    await store.append(lease, { ...record(0, 'again'), listing: { title: 'again' } });
    await store.put(lease, [{ key: 'k', text: 'text' }]);
    await store.renew(lease, LONG_MS);
    assert.deepEqual(await latest(store), first);
    await store.put(lease, [], { principal: 'ann', title: 'put' });
    assert.deepEqual(await latest(store), { ...first, principal: 'ann', title: 'put' });

    const listing = { principal: 'bob', title: 'new' };
    await store.append(lease, { ...record(1, 'second'), listing });
    await store.append(lease, record(2, 'third'));
    const { updatedAt, ...last } = await latest(store);
    assert.deepEqual(last, { ...listing, createdAt });
    assert.ok(updatedAt > createdAt, 'updatedAt has not moved.');
  },

  async 'pages of a list miss and repeat nothing, with equal times or after a delete'(store) {
    const ids = Array.from({ length: 30 }, (_, at) => `${'aB_'[at % 3]}${(at * 7) % 30}`);
    const leases = await Promise.all(ids.map((id) => begin(store, id, 'ann')));
    const all = await idsOf(store);
    assert.deepEqual(all.toSorted(), ids.toSorted());
    for (const principal of [undefined, 'ann']) {
      let after: Page['after'];
      for (let from = 0; from < all.length + 2; from += 2) {
        const page = await store.list({ limit: 2, principal, after });
        assert.deepEqual(
          Array.from(page, ({ id }) => id),
          all.slice(from, from + 2),
        );
        const last = (after = page.at(-1));
        const lease = leases.find(({ conversationId }) => conversationId === last?.id);
        if (principal && lease) await store.delete(lease);
      }
    }
  },

  async 'age counts from the last record, and holds together with an owner'(store) {
    const lease = await begin(store, 'a', 'ann');
    await begin(store, 'b', 'ann');
    await begin(store, 'c', 'bob');
    assert.deepEqual(await idsOf(store, { olderThanMs: LONG_MS }), []);
    assert.deepEqual(await idsOf(store, { olderThanMs: Number.MAX_SAFE_INTEGER }), []);
    await sleep(300);
    const begun = performance.now();
    await store.append(lease, record(1, 'second'));
    const old = await idsOf(store, { olderThanMs: 250, principal: 'ann' });
    // On a stalled machine, the second record may be that old too by now.
    const hasStalled = performance.now() - begun > 200;
    assert.deepEqual(
      old.filter((id) => id !== 'a' || !hasStalled),
      ['b'],
    );
    assert.deepEqual((await idsOf(store, { olderThanMs: 0 })).sort(), ['a', 'b', 'c']);
  },

  async 'owners and titles are kept exactly, and owners that look alike are kept apart'(store) {
    // Random, so that a database cannot compress it to fit an index.
    const long = Array.from({ length: 100 }, () => crypto.randomUUID()).join('');
    const owners = ['a', 'A', 'a ', '\uFEFFa', 'a%', 'NULL', '\\u0000\\"', '😀', long, `${long}!`];
    for (const [at, principal] of owners.entries()) {
      const listing = { principal, title: principal.slice(0, 80) };
      await store.append(await hold(store, `${at}`), { ...record(0, 'asks', [`${at}`]), listing });
    }
    for (const [at, principal] of owners.entries()) {
      const listed = await store.list({ limit: 2, principal });
      assert.deepEqual(
        Array.from(listed, (one) => [one.id, one.principal, one.title]),
        [[`${at}`, principal, principal.slice(0, 80)]],
      );
      const calls = await store.pending({ limit: 2, principal });
      assert.deepEqual(
        Array.from(calls, ({ text }) => text),
        [`[${at}]`],
      );
    }
  },
};
