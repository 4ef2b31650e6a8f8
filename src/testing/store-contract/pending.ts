import assert from 'node:assert/strict';
import { hold, pageOf, record } from './support';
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
