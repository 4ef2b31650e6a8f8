import assert from 'node:assert/strict';
import { entriesOf, hold, lapsed, leaseOn, RACES, record } from './support';
import type { Checks } from './support';

const entry = (key: string, text: string): { key: string; text: string } => ({ key, text });

/** `put` and `lookUp`, and the entries of a record. */
export const ENTRIES: Checks = {
  async 'entries are found by conversation and key, and the last write stays'(store) {
    const [a, b] = [await hold(store, 'a'), await hold(store, 'b')];
    await store.append(a, { ...record(0, 'first'), entries: [entry('j', '1'), entry('k', '1')] });
    await store.append(b, { ...record(0, 'first'), entries: [entry('k', '1')] });
    assert.equal(await store.put(a, [entry('k', '2'), entry('l', '2'), entry('l', '')]), true);
    await store.append(a, { ...record(1, 'second'), entries: [entry('j', '3')] });
    assert.equal(await store.put(a, []), true);

    assert.deepEqual(await entriesOf(store, 'a', ['l', 'k', 'j', 'k', 'm']), ['j=3', 'k=2', 'l=']);
    assert.deepEqual(await entriesOf(store, 'a', ['k']), ['k=2']);
    assert.deepEqual(await entriesOf(store, 'a', []), []);
    assert.deepEqual(await entriesOf(store, 'b', ['j', 'k']), ['k=1']);
  },

  async 'the entries of a record that is not added are not stored'(store) {
    const lease = await hold(store, 'a');
    const entries = [entry('k', 'text')];
    await store.append(lease, record(0, 'first'));
    await store.append(lease, { ...record(0, 'again'), entries });
    await store.append(leaseOn('a'), { ...record(1, 'without the lease'), entries });
    assert.deepEqual(await entriesOf(store, 'a', ['k']), []);
  },

  async 'put needs a lease, of any name, and a conversation'(store) {
    const old = await lapsed(store, 'a');
    assert.equal(await store.put(old, [entry('early', '1')], { title: 'early' }), true);
    assert.equal((await store.list({ limit: 1 })).length, 0);
    await store.append(old, record(0, 'first'));
    assert.equal(await store.put(old, [entry('lapsed', '1')]), true);
    assert.equal(await store.put(await hold(store, 'a', 'call:1'), [entry('call', '1')]), true);
    await hold(store, 'a');
    assert.equal(await store.put(old, [entry('late', '1')], { title: 'late' }), false);

    const keys = ['early', 'lapsed', 'call', 'late'];
    assert.deepEqual(await entriesOf(store, 'a', keys), ['call=1', 'lapsed=1']);
    assert.equal((await store.list({ limit: 1 }))[0]?.title, '');
  },

  async 'no entry outlives a delete, even one that is put at the same moment'(store) {
    const entries = [entry('old', 'text')];
    await store.append(await hold(store, 'b'), { ...record(0, 'other'), entries });
    const turn = await hold(store, 'a');
    for (let round = 0; round < RACES; round++) {
      await store.append(turn, { ...record(0, 'first'), entries });
      const lease = round % 4 < 2 ? await hold(store, 'a', 'call:1') : turn;
      const rivals = [() => store.put(lease, [entry('new', 'text')]), () => store.delete(turn)];
      await Promise.all((round % 2 === 0 ? rivals : rivals.toReversed()).map((start) => start()));
      assert.deepEqual(await entriesOf(store, 'a', ['old', 'new']), []);
    }
    await store.append(turn, record(0, 'another with the same id'));
    assert.deepEqual(await entriesOf(store, 'a', ['old', 'new']), []);
    assert.deepEqual(await entriesOf(store, 'b', ['old']), ['old=text']);
  },

  async 'entries are kept exactly, and keys that look alike are kept apart'(store) {
    const keys = ['k', 'K', 'k ', '\uFEFFk', 'k%', 'NULL', '__proto__', `"'\\{,}`, '😀', '😁'];
    keys.push('k'.repeat(1300), `${'k'.repeat(1299)}l`);
    const lease = await hold(store, 'a');
    await store.append(lease, record(0, 'first'));
    await store.put(
      lease,
      keys.map((key) => entry(key, key)),
    );
    for (const key of keys) assert.deepEqual(await entriesOf(store, 'a', [key]), [`${key}=${key}`]);
  },

  async 'an entry of 20 million characters is kept whole'(store) {
    const text = 'A row of a large result, with "quotes" and an é. '
      .padEnd(100, '-')
      .repeat(200_000);
    await store.append(await hold(store, 'a'), {
      ...record(0, 'first'),
      entries: [entry('k', text)],
    });
    assert.ok((await store.lookUp('a', ['k']))[0]?.text === text, 'lookUp gave another text.');
  },
};
