import assert from 'node:assert/strict';
import { hold, pageOf, record, sleep } from './support';
import type { Checks } from './support';

/** `pending`. */
export const PENDING: Checks = {
  async 'pending calls are listed oldest first, and keep their place'(store) {
    const [a, b] = [await hold(store, 'a'), await hold(store, 'b')];
    await store.append(b, record(0, 'asks', ['z', 'y']));
    await store.append(a, record(0, 'asks', ['x']));
    await store.append(b, record(1, 'asks more', ['z', 'y', 'w']));
    assert.deepEqual(await pageOf(store), ['[z]', '[y]', '[x]', '[w]']);
  },

  async "a record's list replaces its conversation's pending calls, if it has one"(store) {
    const [a, b] = [await hold(store, 'a'), await hold(store, 'b')];
    await store.append(a, record(0, 'asks', ['x', 'y']));
    await store.append(b, record(0, 'asks', ['x']));
    await store.append(a, record(1, 'chats'));
    assert.deepEqual(await pageOf(store), ['[x]', '[y]', '[x]']);
    await store.append(a, { ...record(2, 'decides'), pending: [{ id: 'y', text: 'changed' }] });
    assert.deepEqual(await pageOf(store), ['changed', '[x]']);
    await store.append(a, record(3, 'decides', []));
    assert.deepEqual(await pageOf(store), ['[x]']);
  },

  async "an owner's pending calls are those of the conversations listed under it"(store) {
    const [a, b, c] = [await hold(store, 'a'), await hold(store, 'b'), await hold(store, 'c')];
    const listing = { principal: 'ann', title: '' };
    const pageFor = async (
      principal: string,
      after?: { conversationId: string; id: string },
    ): Promise<string[]> =>
      Array.from(await store.pending({ limit: 2, principal, after }), ({ text }) => text);
    await store.append(b, record(0, 'asks', ['v']));
    await store.append(c, record(0, 'asks', ['w']));
    await store.append(a, { ...record(0, 'asks', ['x']), listing });
    await store.append(a, record(1, 'asks more', ['x', 'y', 'z']));
    assert.deepEqual(await pageFor('ann'), ['[x]', '[y]']);
    assert.deepEqual(await pageFor('ann', { conversationId: 'a', id: 'y' }), ['[z]']);
    assert.deepEqual(await pageFor('Ann'), []);

    await store.append(c, { ...record(1, 'gets an owner'), listing });
    assert.deepEqual(await pageFor('ann'), ['[w]', '[x]']);
    await store.put(b, [], listing);
    assert.deepEqual(await pageFor('ann'), ['[v]', '[w]']);
  },

  async 'a pending call keeps the time of the record that first listed it'(store) {
    const lease = await hold(store, 'a');
    const times: unknown[] = [];
    await store.append(lease, record(0, 'chats'));
    for (const ids of [['x'], ['x', 'y']]) {
      await sleep();
      await store.append(lease, record(ids.length, 'asks', ids));
      times.push((await store.list({ limit: 1 }))[0]?.updatedAt);
    }
    const calls = await store.pending({ limit: 2 });
    assert.deepEqual(
      Array.from(calls, ({ requestedAt }) => requestedAt),
      times,
    );
  },

  async 'a page starts after a call, even one that has been decided since'(store) {
    const [a, b] = [await hold(store, 'a'), await hold(store, 'b')];
    await store.append(a, record(0, 'asks', ['v', 'w']));
    await store.append(b, record(0, 'asks', ['x', 'w', 'y', 'z']));
    const after = { conversationId: 'b', id: 'w' };
    assert.deepEqual(await pageOf(store, 4), ['[v]', '[w]', '[x]', '[w]']);
    assert.deepEqual(await pageOf(store, 4, after), ['[y]', '[z]']);

    await store.append(b, record(1, 'decides', ['x', 'z']));
    assert.deepEqual(await pageOf(store, 1, after), ['[z]']);
    await store.delete(b);
    assert.deepEqual(await pageOf(store, 4, after), ['[v]', '[w]']);
  },
};
