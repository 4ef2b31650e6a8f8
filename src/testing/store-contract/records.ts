import assert from 'node:assert/strict';
import { hold, lapsed, leaseOn, leasesOf, LONG_MS, pageOf, RACES, record } from './support';
import { textsOf } from './support';
import type { Checks } from './support';

/** `append`, `read` and `delete`, and the fence. */
export const RECORDS: Checks = {
  async 'records are read in order, all or from the last snapshot on'(store) {
    assert.deepEqual(await textsOf(store, 'a'), []);
    assert.deepEqual(await textsOf(store, 'a', 'snapshot'), []);
    const lease = await hold(store, 'a');
    // More than ten, since positions that are sorted as text go wrong there.
    const texts = Array.from({ length: 12 }, (_, position) => `record ${position}`);
    for (const [position, text] of texts.entries()) {
      const isSnapshot = [0, 4, 9].includes(position);
      assert.equal(await store.append(lease, { position, text, isSnapshot }), true);
    }
    await store.release(lease);
    await store.append(await hold(store, 'b'), record(0, 'other'));

    assert.deepEqual(await textsOf(store, 'a'), texts);
    assert.deepEqual(await textsOf(store, 'a', 'snapshot'), texts.slice(9));
    assert.deepEqual(await textsOf(store, 'b', 'snapshot'), ['other']);
    const { records } = await store.read('a');
    assert.deepEqual(
      Array.from(records, ({ position }) => position),
      [9, 10, 11],
    );
  },

  async 'a range is read up to a position, or after one'(store) {
    const lease = await hold(store, 'a');
    for (let position = 0; position < 12; position++)
      await store.append(lease, { position, text: 'text', isSnapshot: position % 5 === 0 });
    const expected: [Parameters<typeof store.read>[1], number[]][] = [
      [{ upTo: 0 }, [0]],
      [{ upTo: 4 }, [0, 1, 2, 3, 4]],
      [{ upTo: 5 }, [5]],
      [{ upTo: 7 }, [5, 6, 7]],
      [{ upTo: 99 }, [10, 11]],
      [{ upTo: -1 }, []],
      [{ after: -1, limit: 2 }, [0, 1]],
      [{ after: 0, limit: 1 }, [1]],
      [{ after: 3, limit: 3 }, [4, 5, 6]],
      [{ after: 8 }, [9, 10, 11]],
      [{ after: 11 }, []],
    ];
    for (const [range, positions] of expected) {
      const { records, leases } = await store.read('a', range);
      assert.deepEqual(
        { range, positions: Array.from(records, ({ position }) => position), leases: [...leases] },
        { range, positions, leases: ['turn'] },
      );
    }
  },

  async 'a record that arrives after a delete does not bring the conversation back'(store) {
    const lease = await hold(store, 'a');
    await store.append(lease, record(0, 'first'));
    await store.delete(lease);
    assert.equal(await store.append(lease, record(1, 'late', ['x'])), false);
    assert.deepEqual(await textsOf(store, 'a'), []);
    assert.deepEqual(await pageOf(store), []);
    assert.equal((await store.list({ limit: 1 })).length, 0);
  },

  async 'a record at a position that is taken changes nothing, and is no failure'(store) {
    const lease = await hold(store, 'a');
    await store.append(lease, record(0, 'first', ['x']));
    await store.append(lease, record(1, 'second', ['y']));
    assert.equal(await store.append(lease, record(0, 'again', ['x'])), true);
    assert.deepEqual(await textsOf(store, 'a'), ['first', 'second']);
    assert.deepEqual(await pageOf(store), ['[y]']);
  },

  async 'a lease that has run out can write until someone takes it over'(store) {
    const old = await lapsed(store, 'a');
    assert.equal(await store.append(old, record(0, 'in time', ['x'])), true);
    const next = await hold(store, 'a');
    await hold(store, 'a', 'call:1');
    await store.release(next);
    for (const lease of [old, next, leaseOn('a')]) {
      assert.equal(await store.append(lease, record(0, 'in time')), false);
      assert.equal(await store.append(lease, record(1, 'too late', ['y'])), false);
      assert.equal(await store.delete(lease), false);
    }
    assert.deepEqual(await textsOf(store, 'a'), ['in time']);
    assert.deepEqual(await pageOf(store), ['[x]']);
    assert.deepEqual(await leasesOf(store, 'a'), ['call:1']);
  },

  async 'a write that races with a takeover is seen by the new holder, or refused'(store) {
    for (let round = 0; round < RACES; round++) {
      const id = `race-${round}`;
      const isDelete = round % 2 === 1;
      const old = await lapsed(store, id);
      await store.append(old, record(0, 'first'));
      const takeOver = async (): Promise<string[]> => {
        await hold(store, id);
        return textsOf(store, id);
      };
      const [isWritten, seen] = await Promise.all([
        isDelete ? store.delete(old) : store.append(old, record(1, 'second')),
        takeOver(),
      ]);
      const written = isDelete ? [] : ['first', 'second'];
      assert.deepEqual(seen, isWritten ? written : ['first']);
      assert.deepEqual(await textsOf(store, id), seen);
    }
  },

  // A turn that saw neither would report a call that has ended well as "outcome unknown".
  async 'read shows a lease, or the record that was stored before its release'(store) {
    const turn = await hold(store, 'a');
    for (let position = 0; position < RACES; position++) {
      const call = await hold(store, 'a', 'call:1');
      const finish = async (): Promise<void> => {
        await store.append(turn, record(position, 'result'));
        await store.release(call);
      };
      const reads = Array.from({ length: 4 }, () => store.read('a', { after: -1 }));
      const [views] = await Promise.all([Promise.all(reads), finish()]);
      for (const { records, leases } of views) {
        assert.ok(records.length > position || leases.includes('call:1'), 'read showed neither.');
      }
    }
  },

  async "delete leaves only the caller's lease, and other conversations"(store) {
    const [lease, other] = [await hold(store, 'a'), await hold(store, 'b')];
    const call = await hold(store, 'a', 'call:1');
    await hold(store, 'b', 'call:1');
    await store.append(lease, record(0, 'old', ['x']));
    await store.append(other, record(0, 'other', ['y']));

    assert.equal(await store.delete(lease), true);
    assert.equal(await store.delete(lease), true);
    assert.deepEqual(await textsOf(store, 'a'), []);
    assert.deepEqual(await leasesOf(store, 'a'), ['turn']);
    assert.equal(await store.renew(call, LONG_MS), false);
    assert.deepEqual(await pageOf(store), ['[y]']);
    assert.deepEqual(await textsOf(store, 'b'), ['other']);
    assert.deepEqual(await leasesOf(store, 'b'), ['call:1', 'turn']);

    await store.append(lease, record(0, 'new'));
    assert.deepEqual(await textsOf(store, 'a'), ['new']);
  },

  async 'texts are kept exactly, and ids that look alike are kept apart'(store) {
    const alike = ['a', 'A', 'a ', '\u00E1', 'a\u0301', '\uFEFFa', 'a%', 'a_', 'a:turn', 'NULL'];
    const awkward = ["'; --", '{"b": 1, "a": 2}', '\\"\\u0000\\\\', '../$1', '😀', '😁'];
    // The longest that an id gets: 200 characters, each of them escaped.
    const longest = ['\\u0001'.repeat(200), `${'\\u0001'.repeat(199)}\\u0002`];
    const ids = [...alike, ...awkward, ...longest];
    for (const id of ids) await store.append(await hold(store, id), record(0, id, [id]));
    for (const id of ids) assert.deepEqual(await textsOf(store, id), [id]);
    for (const [at, id] of ids.entries()) {
      const next = ids.slice(at + 1, at + 2).map((one) => `[${one}]`);
      assert.deepEqual(await pageOf(store, 1, { conversationId: id, id }), next);
    }
  },

  async 'a record of several megabytes is kept whole'(store) {
    const text = 'An image, say. 😀'.repeat(250_000);
    await store.append(await hold(store, 'a'), record(0, text));
    assert.ok((await textsOf(store, 'a'))[0] === text, 'read gave another text.');
  },
};
