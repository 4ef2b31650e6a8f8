import { readFileSync } from 'node:fs';
import path from 'node:path';
import { RunError, ToolHost, type RunState } from 'toolhost';
import { postgresLedger } from 'toolhost/postgres';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { refund, shop as hostWithRefunds } from '../run/support';
import { ask, rejection, stored } from '../support/conversation';
import { ROOT, runExample } from '../support/processes';
import { Shop } from './programs/shop';
import { Child, findProgram } from './support/children';
import { useEffects } from './support/effects';
import { usePostgres } from './support/postgres';

jest.setTimeout(180_000);
const postgres = usePostgres();
const effects = useEffects();
const shop = new Shop({ name: 'here', effects: effects.file });
const published = readFileSync(path.join(ROOT, 'sql/ledger-v1.sql'), 'utf8');
const fixture = readFileSync(path.join(__dirname, 'fixtures/ledger-v1.sql'), 'utf8');
const yes = { approved: true };

async function paused(tool: string, order: string) {
  const { client } = fakeClaude([reply(toolUse(tool, { order }))]);
  const { state, pending } = await new ToolHost([shop]).run(client, ask());
  return { state: stored(state), id: pending[0]!.id };
}

describe('across processes', () => {
  const children: Child[] = [];
  afterEach(() => Promise.all(children.splice(0).map((child) => child.stop())));

  async function approver(name: string, settings: object) {
    const child = Child.program('approver', { name, effects: effects.file, ...settings });
    children.push(child);
    await child.message();
    return child;
  }

  function approve(child: Child, approvals: object[]) {
    child.process.send(approvals);
    return child.message();
  }

  test('8 processes set up the table and race on 200 approvals, with 200 side effects', async () => {
    const { url } = await postgres.database();
    const orders = Array.from({ length: 200 }, (_, index) => `order-${index}`);
    const approvals = await Promise.all(orders.map((order) => paused('refund', order)));
    const racers = await Promise.all('abcdefgh'.split('').map((name) => approver(name, { url })));

    // All 8 get each batch at the same moment, so that none can run ahead of the rest.
    const seen: any[][] = racers.map(() => []);
    for (let from = 0; from < approvals.length; from += 10) {
      const batch = approvals.slice(from, from + 10);
      await Promise.all(
        racers.map(async (one, at) => seen[at]!.push(...(await approve(one, batch)))),
      );
    }

    const done = effects.read().map((line) => line.split(' '));
    expect(done.map(([, , order]) => order!).sort()).toEqual(orders.toSorted());
    expect(new Set(done.map(([name]) => name)).size).toBeGreaterThan(1);
    const winners = new Map(done.map(([name, , order]) => [order, name]));
    const results = orders.map((order) => ({
      outcome: 'ok',
      content: `refund ${order} by ${winners.get(order)}`,
    }));
    for (const one of seen) expect(one).toEqual(results);
  });

  async function killThenApprove(tool: string) {
    const { url } = await postgres.database();
    const approval = await paused(tool, 'A');
    const [first, second] = await Promise.all([
      approver('first', { url, hang: [tool], timeoutMs: 5000 }),
      approver('second', { url }),
    ]);
    first.process.send([approval]);
    await first.until(() => effects.read().length > 0);
    await first.stop('SIGKILL');
    return [...(await approve(second, [approval])), ...(await approve(second, [approval]))];
  }

  test('a process killed after its claim gives "outcome unknown"', async () => {
    const unknown = { outcome: 'unknown', content: expect.stringContaining('outcome unknown') };
    expect(await killThenApprove('refund')).toEqual([unknown, unknown]);
    expect(effects.read()).toEqual(['first refund A']);
  });

  test('an idempotent tool runs a second time instead, and no more', async () => {
    const again = { outcome: 'ok', content: 'close A by second' };
    expect(await killThenApprove('close')).toEqual([again, again]);
    expect(effects.read()).toEqual(['first close A', 'second close A']);
  });
});

test('while the database is down a call does not run, and its state can be resumed', async () => {
  const ledger = postgresLedger((await postgres.database()).pool);
  await ledger.setup();
  const host = new ToolHost([shop], { ledger });
  const { state, id } = await paused('refund', 'A');
  const { client } = fakeClaude([reply('Done.'), reply('Done.')]);
  const decisions = { [id]: true };

  await postgres.stop();
  const error = await rejection(host.resume(client, state, { decisions })).finally(postgres.start);
  expect(error).toBeInstanceOf(RunError);
  expect(effects.read()).toEqual([]);

  for (const from of [stored<RunState>(error.state), state])
    expect((await host.resume(client, from, { decisions })).calls).toMatchObject([
      { outcome: 'ok' },
    ]);
  expect(effects.read()).toEqual(['here refund A']);
});

test("leases and pruning go by the database's clock, not by this machine's", async () => {
  const ledger = postgresLedger((await postgres.database()).pool);
  await ledger.setup();
  await ledger.claim('live', yes, 600_000);
  jest.useFakeTimers({
    now: Date.now() + 86_400_000,
    advanceTimers: true,
    doNotFake: ['nextTick'],
  });
  try {
    expect(await ledger.claim('live', yes, 600_000)).toEqual({ status: 'running' });
    expect(await ledger.prune({ olderThanMs: 0 })).toBe(0);
    await ledger.claim('lapsed', yes, 0);
  } finally {
    jest.useRealTimers();
  }
  expect(await ledger.claim('lapsed', yes, 0)).toMatchObject({ status: 'lapsed' });
});

describe('the table', () => {
  test('setup runs the published SQL', async () => {
    const { pool } = await postgres.database();
    const query = jest.spyOn(pool, 'query');
    await postgresLedger(pool).setup();
    expect(query.mock.calls).toEqual([[published]]);
  });

  test('many connections can set it up at once', async () => {
    const { pool } = await postgres.database();
    const ledger = postgresLedger(pool);
    for (let round = 0; round < 10; round++) {
      await pool.query('DROP TABLE IF EXISTS toolhost_ledger');
      await Promise.all(Array.from({ length: 16 }, () => ledger.setup()));
      expect(await ledger.claim('a', yes, 1000)).toEqual({ status: 'claimed' });
    }
  });

  test('once it exists, a role that cannot create tables can call setup and use it', async () => {
    const { pool } = await postgres.database();
    await pool.query(published);
    await pool.query(`CREATE ROLE app; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
      GRANT SELECT, INSERT, UPDATE, DELETE ON toolhost_ledger TO app`);
    const client = await pool.connect();
    try {
      await client.query('SET ROLE app');
      const ledger = postgresLedger({ query: (text, values) => client.query(text, values) });
      await ledger.setup();
      expect(await ledger.claim('a', yes, 1000)).toEqual({ status: 'claimed' });
    } finally {
      client.release();
    }
  });

  test('a missing table is named, with the fix', async () => {
    const ledger = postgresLedger((await postgres.database()).pool);
    await expect(ledger.claim('a', yes, 1000)).rejects.toThrow(
      /toolhost_ledger.*ledger\.setup\(\)/,
    );
  });

  test('rows of version 1 are read, and a row of a newer version is refused', async () => {
    const { pool } = await postgres.database();
    await pool.query(fixture);
    const ledger = postgresLedger(pool);
    await ledger.setup();
    expect(await ledger.claim('chat:toolu_finished', yes, 1)).toMatchObject({
      status: 'finished',
      result: { outcome: 'ok', result: { content: 'a\0b' } },
    });
    expect(await ledger.claim('chat:toolu_running', yes, 1)).toEqual({ status: 'running' });
    expect(await ledger.claim('chat:toolu_lapsed', yes, 0)).toEqual({
      status: 'lapsed',
      decision: { approved: true, input: { order: 'A' } },
    });

    await pool.query('UPDATE toolhost_ledger SET version = 2');
    await expect(ledger.claim('chat:toolu_lapsed', yes, 1)).rejects.toThrow('newer toolhost');
  });

  test('prune deletes old rows, and keeps recent ones and live claims', async () => {
    const { pool } = await postgres.database();
    await pool.query(fixture);
    const ledger = postgresLedger(pool);
    await ledger.claim('recent', yes, 0);
    const keys = async () =>
      (await pool.query('SELECT key FROM toolhost_ledger ORDER BY key')).rows;

    expect(await ledger.prune({ olderThanMs: 90 * 86_400_000 })).toBe(2);
    expect(await keys()).toEqual([{ key: 'chat:toolu_running' }, { key: 'recent' }]);
    expect(await ledger.prune({ olderThanMs: 0 })).toBe(1);
    expect(await keys()).toEqual([{ key: 'chat:toolu_running' }]);
    await expect(ledger.prune({ olderThanMs: -1 })).rejects.toThrow('0 or more');
  });

  test("prune keeps an old row while a newer call is found only through that row's key", async () => {
    const { pool } = await postgres.database();
    const ledger = postgresLedger(pool);
    await ledger.setup();
    const { host, ran } = hostWithRefunds({ ledger });
    const dispatch = (cents: number) => host.dispatch(refund(cents), { approve: () => true });
    await dispatch(500);
    await pool.query("UPDATE toolhost_ledger SET finished_at = now() - interval '2 days'");
    await dispatch(700);

    expect(await ledger.prune({ olderThanMs: 86_400_000 })).toBe(0);
    await dispatch(700);
    expect(ran).toEqual(['refund 500', 'refund 700']);
    expect(await ledger.prune({ olderThanMs: 0 })).toBe(2);
  });
});

test('a connection string is not taken for a pool', () => {
  expect(() => postgresLedger('postgres://127.0.0.1' as any)).toThrow('needs a pg pool');
});

test('a missing program is named, with how to install it', () => {
  expect(() => findProgram('toolhost-absent', 'Install it.')).toThrow(
    'These tests need "toolhost-absent" on PATH. Install it.',
  );
});

test('the example refunds once', async () => {
  const { url } = await postgres.database();
  const { code, stdout } = await runExample('postgres', [], { env: { DATABASE_URL: url } });
  expect(stdout).toContain('Approvals: 2. Refunds: 1.');
  expect(code).toBe(0);
});
