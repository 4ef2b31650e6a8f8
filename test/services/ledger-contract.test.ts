import { memoryLedger, type Ledger, type LedgerResult } from 'toolhost';
import { postgresLedger } from 'toolhost/postgres';
import { sleep } from '../support/conversation';
import { usePostgres } from './support/postgres';

const postgres = usePostgres();
const LONG = 600_000;
const yes = { approved: true, by: 'first' };
const no = { approved: false, reason: 'second' };

function resultOf(content: string): LedgerResult {
  return {
    outcome: 'ok',
    result: { type: 'tool_result', tool_use_id: 'toolu_1', content, is_error: false },
  };
}

async function inPostgres() {
  const ledger = postgresLedger((await postgres.database()).pool);
  await ledger.setup();
  return ledger;
}

describe.each([
  ['memoryLedger', async () => memoryLedger()],
  ['postgresLedger', inPostgres],
])('%s', (_name, create) => {
  let ledger: Required<Ledger>;
  beforeEach(async () => {
    ledger = await create();
  });

  async function lapse(key: string) {
    await ledger.claim(key, yes, 1);
    await sleep(20);
  }

  async function race(key: string) {
    const claims = await Promise.all(Array.from({ length: 32 }, () => ledger.claim(key, no, LONG)));
    return claims.filter(({ status }) => status !== 'running');
  }

  test('a key is claimed, then running, then finished', async () => {
    expect(await ledger.claim('a', yes, LONG)).toEqual({ status: 'claimed' });
    expect(await ledger.claim('a', no, LONG)).toEqual({ status: 'running' });
    expect(await ledger.claim('b', no, LONG)).toEqual({ status: 'claimed' });
    await ledger.finish('a', resultOf('one'));
    expect(await ledger.claim('a', no, LONG)).toEqual({
      status: 'finished',
      result: resultOf('one'),
    });
    expect(await ledger.claim('b', no, LONG)).toEqual({ status: 'running' });
  });

  test('one of many racing claims gets a new key', async () => {
    for (let key = 0; key < 20; key++)
      expect(await race(`${key}`)).toEqual([{ status: 'claimed' }]);
  });

  test('one of many racing claims gets a lapsed lease, under the first decision', async () => {
    for (let key = 0; key < 20; key++) {
      await lapse(`${key}`);
      expect(await race(`${key}`)).toEqual([{ status: 'lapsed', decision: yes }]);
    }
  });

  test('a lease can lapse twice', async () => {
    await lapse('a');
    await ledger.claim('a', no, 1);
    await sleep(20);
    expect(await ledger.claim('a', no, LONG)).toEqual({ status: 'lapsed', decision: yes });
  });

  test('a claim that loses does not shorten the lease', async () => {
    await ledger.claim('a', yes, LONG);
    await lapse('a');
    expect(await ledger.claim('a', no, LONG)).toEqual({ status: 'running' });
  });

  test('the first result stays, even if it came late', async () => {
    await lapse('a');
    await ledger.finish('a', resultOf('one'));
    await ledger.finish('a', resultOf('two'));
    expect(await ledger.claim('a', no, LONG)).toMatchObject({ result: resultOf('one') });
  });

  test('finishing a key that nobody claimed stores nothing', async () => {
    await ledger.finish('a', resultOf('one'));
    expect(await ledger.claim('a', yes, LONG)).toEqual({ status: 'claimed' });
  });

  test("forget deletes all of one state's rows for good, and no others", async () => {
    const own = ['s_%:toolu_1', 's_%:toolu_1+', 's_%:toolu_1:2:digest', 's_%:😀'];
    const others = [
      's_%',
      's_%2:toolu_1',
      'S_%:toolu_1',
      'sab:toolu_1',
      's_%;',
      'x:s_%:1',
      'x:y:1',
    ];
    for (const key of [...own, ...others, 'x:z:1']) await ledger.claim(key, yes, LONG);
    await ledger.finish(own[0]!, resultOf('one'));
    for (const id of ['s_%', 's_%', 'x:z', 'unknown']) await ledger.forget(id);
    await ledger.finish(own[1]!, resultOf('late'));
    for (const key of [...own, 'x:z:1'])
      expect(await ledger.claim(key, no, LONG)).toEqual({ status: 'claimed' });
    for (const key of others)
      expect(await ledger.claim(key, no, LONG)).toEqual({ status: 'running' });
  });

  test('the longest lease that a host asks for fits', async () => {
    await ledger.claim('a', yes, 2 ** 31 + 30_000);
    expect(await ledger.claim('a', yes, LONG)).toEqual({ status: 'running' });
  });

  test.each([
    ['NUL characters', 'a\0b\\u0000'],
    ['a lone surrogate', '\ud83d and 😀'],
    ['SQL', `'); DROP TABLE toolhost_ledger; -- $1`],
  ])('decisions and results keep %s, and the order of their keys', async (_what, text) => {
    const key = `it's $2; --`;
    const decision = { approved: true, input: { zebra: text, a: 1 } };
    await ledger.claim(key, decision, 1);
    await sleep(20);
    expect(JSON.stringify(await ledger.claim(key, no, LONG))).toBe(
      JSON.stringify({ status: 'lapsed', decision }),
    );
    await ledger.finish(key, resultOf(text));
    expect(JSON.stringify(await ledger.claim(key, no, LONG))).toBe(
      JSON.stringify({ status: 'finished', result: resultOf(text) }),
    );
  });
});
