import assert from 'node:assert/strict';
import { hold, lapsed, leaseOn, leasesOf, LONG_MS } from './support';
import type { Checks } from './support';

/** `acquire`, `renew` and `release`. */
export const LEASES: Checks = {
  async 'a live lease keeps others out, and its holder may take it again'(store) {
    const lease = await hold(store, 'a');
    assert.equal(await store.acquire(leaseOn('a'), LONG_MS), false);
    assert.equal(await store.acquire(lease, LONG_MS), true);
    assert.equal(await store.renew(lease, LONG_MS), true);
    assert.deepEqual(await leasesOf(store, 'a'), ['turn']);
  },

  async 'leases of other names or conversations do not exclude each other'(store) {
    await hold(store, 'a');
    await hold(store, 'a', 'call:1');
    await hold(store, 'b', 'call:2');
    await hold(store, 'b');
    assert.deepEqual(await leasesOf(store, 'a'), ['call:1', 'turn']);
    assert.deepEqual(await leasesOf(store, 'b'), ['call:2', 'turn']);
  },

  async 'only its holder can renew or release a lease'(store) {
    const lease = await hold(store, 'a');
    await hold(store, 'a', 'call:1');
    assert.equal(await store.renew(leaseOn('a'), LONG_MS), false);
    await store.release(leaseOn('a'));
    assert.deepEqual(await leasesOf(store, 'a'), ['call:1', 'turn']);

    await store.release(lease);
    await store.release(lease);
    assert.equal(await store.renew(lease, LONG_MS), false);
    assert.deepEqual(await leasesOf(store, 'a'), ['call:1']);
    await hold(store, 'a');
  },

  async 'a lease that has run out can be renewed until someone takes it over'(store) {
    assert.equal(await store.renew(await lapsed(store, 'a'), LONG_MS), true);
    assert.equal(await store.acquire(leaseOn('a'), LONG_MS), false);

    const old = await lapsed(store, 'b');
    await hold(store, 'b');
    assert.equal(await store.renew(old, LONG_MS), false);
    assert.equal(await store.acquire(old, LONG_MS), false);
    await store.release(old);
    assert.deepEqual(await leasesOf(store, 'b'), ['turn']);
  },

  async 'of many who ask for a lease at once, one gets it'(store) {
    for (let round = 0; round < 10; round++) {
      const id = `race-${round}`;
      if (round % 2 === 1) await lapsed(store, id);
      const rivals = Array.from({ length: 8 }, () => store.acquire(leaseOn(id), LONG_MS));
      assert.equal((await Promise.all(rivals)).filter(Boolean).length, 1);
    }
  },
};
