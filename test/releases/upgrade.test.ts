import { Conversations, memoryLedger } from 'toolhost';
import type { RunState } from 'toolhost';
import { fakeClaude, reply } from 'toolhost/testing';
import { lastResults, refund, shop as refunds } from '../run/support';
import { ask, stored } from '../support/conversation';
import { inMemory, storedState } from './fixtures';
import { idOf, obey, params, shop } from './shop';

const done = () => fakeClaude([reply('Ok.')]).client;

describe('only the newest format is written', () => {
  test.each(['v1 approval, owned', 'v2 open calls, owned'])('after %j', async (name) => {
    const { host, effects } = shop({ hasOwners: true, ledger: memoryLedger() });
    const { client } = fakeClaude(obey);
    const old = storedState(name).state;
    const paused = await host.resume(client, old, { context: 'ann' });
    expect(paused.state.version).toBe(3);
    expect(JSON.stringify(paused.state)).not.toMatch(/"(shown|shownWhole|underWay)"/);

    // The call keeps the idempotency key that it was stored with.
    const [{ id, input }] = paused.pending as [any];
    await host.resume(client, stored(paused.state), { context: 'ann', decisions: { [id]: true } });
    expect(effects.keys[`refund ${input.order}`]).toBe(`${old.id}:${id}`);
  });

  test("a stored chat's next record brings its state up to date, and leaves the others alone", async () => {
    const { store, ledger } = await inMemory();
    const { host } = shop({ hasOwners: true, ledger });
    const chat = new Conversations(host, fakeClaude(obey).client, { params, store });
    const before = (await store.read('owned', { after: -1 })).records;
    await chat.complete('owned', idOf('ship C'), 'Shipped C', { context: 'ann' });
    const { records } = await store.read('owned', { after: -1 });
    expect(records.slice(0, before.length)).toEqual(before);
    expect(JSON.parse(records[before.length]!.text)).toMatchObject({
      v: 2,
      snapshot: { version: 3 },
    });
    expect((await chat.get('owned', { context: 'ann' }))?.pending).toHaveLength(1);
  });
});

describe("an old state's tools", () => {
  async function namesSent(state: RunState, hasBackground: boolean) {
    const { client, requests } = fakeClaude(obey);
    const { host } = shop({ hasOwners: true, hasBackground });
    await host.resume(client, state, { message: 'Next', pending: 'decline', context: 'ann' });
    return requests[0]!.tools!.map((tool: any) => tool.name).join(' ');
  }

  test('go once a deploy has removed them', async () => {
    const { state } = storedState('v2 summarised');
    // The history has a running result of ship, which the API cannot read without that tool.
    expect(await namesSent(state, false)).toBe('pay reserve refund cancel wait ship query_result');
  });

  test("stay if they follow the host's, since those are the app's own", async () => {
    const { toolsText: _, ...state } = storedState('v2 summarised').state as any;
    state.params.tools.push({ name: 'draw', input_schema: { type: 'object' } });
    expect(await namesSent(state, true)).toBe(
      'pay reserve refund cancel report ship wait draw query_result',
    );
  });
});

describe('a call', () => {
  async function resumeWith(version: number, change: (call: any) => unknown, more = {}) {
    const { host, ran } = refunds({ ledger: memoryLedger() });
    const state: any = stored(
      (await host.run(fakeClaude([reply(refund(500))]).client, ask())).state,
    );
    const calls = [change(state.calls[0])];
    return { ran, ...(await host.resume(done(), { ...state, version, calls, ...more })) };
  }
  const asVersion2 =
    (fields: object) =>
    ({ block, key }: any) => ({ block, key, ...fields });

  test.each([
    [{ decision: { approved: true } }, 'refunded 500 EUR'],
    [{ decision: { approved: false } }, expect.stringContaining('not approved')],
    [{ decision: { approved: true }, started: true }, expect.stringContaining('outcome unknown')],
    [{ result: { type: 'tool_result', tool_use_id: 'r1', content: 'Paid' } }, 'Paid'],
  ])('of version 2 with %j goes on from there', async (fields, result) => {
    expect(lastResults(await resumeWith(2, asVersion2(fields)))).toEqual([result]);
  });

  test('of version 2 that nobody has seen is put up for approval', async () => {
    expect((await resumeWith(2, asVersion2({}))).pending).toMatchObject([{ id: 'r1' }]);
  });

  test.each<[number, (call: any) => unknown]>([
    [2, () => null],
    [2, asVersion2({ underWay: 'lost' })],
    [2, asVersion2({ result: null })],
    [3, () => null],
    [3, (call) => ({ ...call, stage: undefined })],
    [3, (call) => ({ ...call, stage: 'constructor' })],
    [3, (call) => ({ ...call, key: 1 })],
    [3, (call) => ({ ...call, block: { id: 'r1' } })],
    [3, (call) => ({ ...call, idempotencyKey: 1 })],
    [3, (call) => ({ ...call, omitsDefaults: 'no' })],
    [3, (call) => ({ ...call, reviewedInput: undefined })],
    [3, (call) => ({ ...call, stage: 'decided' })],
    [3, (call) => ({ ...call, stage: 'decided', decision: { approved: 'yes' } })],
    [3, (call) => ({ ...call, stage: 'started', ledgerId: 1 })],
    [3, (call) => ({ ...call, stage: 'running', note: 1 })],
    [3, (call) => ({ ...call, stage: 'deferred', note: 1 })],
    [3, (call) => ({ ...call, stage: 'answered' })],
    [3, (call) => ({ ...call, stage: 'answered', result: {} })],
  ])('of version %i that is damaged is refused: %#', async (version, change) => {
    await expect(resumeWith(version, change)).rejects.toThrow('damaged: its "calls" is');
  });

  test.each([2, 3])('list of version %i that is no list is refused', async (version) => {
    const resume = (more: object) =>
      resumeWith(version, version === 2 ? asVersion2({}) : (call) => call, more);
    await expect(resume({ calls: {} })).rejects.toThrow('damaged: its "calls" is');
    await expect(resume({ background: {} })).rejects.toThrow('damaged: its "background" is');
  });
});
