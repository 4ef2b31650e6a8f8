import { backfillListings, memoryLedger } from 'toolhost';
import { cassette, fakeClaude } from 'toolhost/testing';
import { fixturePath, inMemory, storedState } from './fixtures';
import { recordedRun } from './recorded-run';
import { idOf, obey, outcomesIn, shop } from './shop';
import { testStoredData } from './stored-data';

const UNKNOWN = expect.stringContaining('unknown');
const SHIPPED = { [idOf('ship C')]: 'Shipped C' };

testStoredData(async () => {
  const storage = await inMemory();
  const chats = await storage.store.list({ limit: 100 });
  await backfillListings(
    storage.store,
    chats.map(({ id }) => id),
  );
  return storage;
});

describe('the run states of f438336', () => {
  function app(context: string | undefined, hasBackground = true) {
    const hasOwners = context !== undefined;
    const { host, effects } = shop({ hasOwners, hasBackground, ledger: memoryLedger() });
    return { host, effects, client: fakeClaude(obey).client };
  }

  test.each([
    ['v1 approval, owned', 'ann'],
    ['v1 approval, ownerless', undefined],
  ])('%s', async (name, context) => {
    const { host, client, effects } = app(context, false);
    const { state } = storedState(name);
    const decisions = { [idOf('refund B')]: true };
    const { text, messages } = await host.resume(client, state, { context, decisions });
    expect(text).toBe('Noted.');
    expect(Object.values(outcomesIn(messages))).toEqual(['Did pay A', 'Did refund B', 'Did pay C']);
    expect(effects.keys).toEqual({
      'refund B': `${state.id}:${idOf('refund B')}`,
      'pay C': `${state.id}:${idOf('pay C')}`,
    });
  });

  test.each([
    ['v2 open calls, owned', 'ann', { [idOf('report B')]: UNKNOWN }],
    ['v2 open calls, ownerless', undefined, { [idOf('report B')]: UNKNOWN }],
    ['v2 kept approval', 'ann', {}],
    ['v2 waiting', 'ann', {}],
    ['v2 summarised', 'ann', {}],
  ])('%s', async (name, context, others) => {
    const { host, client, effects } = app(context);
    const result = await host.resume(client, storedState(name).state, {
      context,
      decisions: { [idOf('refund D')]: true },
      results: SHIPPED,
    });
    expect(result).toMatchObject({ status: 'done', text: 'Noted.', pending: [], running: [] });
    expect(effects.ran).toEqual(['refund D']);
    expect(outcomesIn(result.messages)).toMatchObject({
      [idOf('refund D')]: 'Did refund D',
      ...SHIPPED,
      ...others,
    });
  });

  test.each([
    ['v1 approval, ownerless', false, 'refund B'],
    ['v2 open calls, ownerless', true, 'refund D'],
  ])('%s goes on under a principal with the line that the error gives', async (name, has, call) => {
    const { host, client, effects } = app('carol', has);
    const { state } = storedState(name);
    const options = { context: 'carol', decisions: { [idOf(call)]: true } };
    await expect(host.resume(client, state, options)).rejects.toThrow(
      'host.resume(client, { ...state, principal: state.principal ?? String(ownerId) }, options)',
    );
    const owned = { ...state, principal: state.principal ?? 'carol' };
    const result = await host.resume(client, owned, options);
    expect(result).toMatchObject({ text: 'Noted.', state: { principal: 'carol' } });
    expect(effects.ran).toContain(call);
  });

  test.each([
    ['v1 in the middle of calls', true, ['report B', 'ship C', 'pay A']],
    ['v1 in the middle of calls, no background tools', false, ['pay A']],
  ])('%s: only the idempotent one runs again, under its old key', async (name, has, lost) => {
    const context = 'ann';
    const { host, client, effects } = app(context, has);
    const { state, keys } = storedState(name);
    const paused = await host.resume(client, state, { context });
    const decisions = { [idOf('refund D')]: true };
    const { text, messages } = await host.resume(client, paused.state, { context, decisions });
    expect(text).toBe('Noted.');
    expect(effects.ran).toEqual(['reserve E', 'refund D']);
    expect(effects.keys['reserve E']).toBe(keys['reserve E']);
    for (const call of lost) expect(outcomesIn(messages)[idOf(call)]).toEqual(UNKNOWN);
  });
});

test('a cassette that f438336 recorded from a run still replays', async () => {
  const { paused, ended, effects } = await recordedRun(cassette(fixturePath('cassette.json')));
  expect(paused.status).toBe('needs_approval');
  expect(ended).toMatchObject({ status: 'done', text: 'All settled.' });
  expect(effects.ran).toEqual(['pay A', 'report B', 'ship C', 'refund D']);
});
