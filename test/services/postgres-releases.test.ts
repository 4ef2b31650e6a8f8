import { readFileSync } from 'node:fs';
import { Client, type Pool } from 'pg';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { dump, fixturePath, restored } from '../releases/fixtures';
import { LISTED, testMigration } from '../releases/migration';
import { testStoredData } from '../releases/stored-data';
import { until } from './support/children';
import { usePostgres } from './support/postgres';

jest.setTimeout(240_000);
const postgres = usePostgres();

testStoredData(async () => {
  const { pool } = await postgres.database();
  return restored(pool, (sql) => pool.query(sql));
});

testMigration(async () => {
  const { pool } = await postgres.database();
  return { pool, run: (sql) => pool.query(sql) };
});

describe('the migration, beside other processes', () => {
  const WRITES: Record<string, [string, unknown[]]> = JSON.parse(
    readFileSync(fixturePath('writes.json'), 'utf8'),
  );
  const clients: Client[] = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.end())));

  /** The release's tables, and a connection of a process of that release, which holds a lease. */
  async function running() {
    const { pool, url } = await postgres.database();
    await pool.query(dump());
    const old = new Client(url);
    clients.push(old);
    await old.connect();
    await old.query(...WRITES.acquire!);
    return { pool, old, store: postgresStore(pool) };
  }

  const WAITING = 'SELECT pid FROM pg_locks WHERE NOT granted';
  const untilWaiting = (pool: Pool, count: number) =>
    until(async () => (await pool.query(WAITING)).rows.length === count);

  test('many may start it at once', async () => {
    const { store } = await running();
    await Promise.all(Array.from({ length: 8 }, () => store.setup()));
    expect(await store.list({ limit: 100 })).toEqual(LISTED);
  });

  test('if its connection is killed half way, the one that waits for it does the work', async () => {
    const { pool, old, store } = await running();
    await old.query('BEGIN; LOCK toolhost_pending');
    const first = store.setup().catch((error) => error.code);
    await untilWaiting(pool, 1);
    const [{ pid }] = (await pool.query(WAITING)).rows;
    const second = store.setup();
    await untilWaiting(pool, 2);
    await pool.query('SELECT pg_terminate_backend($1)', [pid]);
    expect(await first).toBe('57P01');
    await old.query('COMMIT');
    await second;
    expect(await store.list({ limit: 100 })).toEqual(LISTED);
  });

  test('it waits for a write of the release that is under way, and takes it along', async () => {
    const { pool, old, store } = await running();
    await old.query('BEGIN');
    await old.query(...WRITES.append!);
    const migration = store.setup();
    await untilWaiting(pool, 1);
    await old.query('COMMIT');
    await migration;
    expect(await store.list({ limit: 9, principal: 'late' })).toMatchObject([
      { title: 'Just in time' },
    ]);
  });

  test.each(['READ COMMITTED', 'REPEATABLE READ'])(
    'at %s, a write of the release that has to wait for it writes nothing',
    async (level) => {
      const { pool, old, store } = await running();
      const blocker = await pool.connect();
      await blocker.query('BEGIN; LOCK toolhost_pending');
      const migration = store.setup();
      await untilWaiting(pool, 1);
      await old.query(`SET default_transaction_isolation = '${level}'`);
      const write = old.query(...WRITES.append!);
      await untilWaiting(pool, 2);
      await blocker.query('COMMIT').finally(() => blocker.release());
      await migration;
      // The release throws unless it gets a row with version 1.
      expect((await write).rows).not.toContainEqual(expect.objectContaining({ version: '1' }));
      expect(await store.list({ limit: 100 })).toEqual(LISTED);
    },
  );

  test('afterwards the release is told of the newer version, and changes nothing', async () => {
    const { pool, old, store } = await running();
    await old.query(...WRITES.append!);
    await store.setup();
    const everything = () =>
      Promise.all(
        ['store_version', 'conversations', 'records', 'pending', 'leases'].map(
          async (table) => (await pool.query(`TABLE toolhost_${table}`)).rows,
        ),
      );
    const before = await everything();
    const { setup, ...writes } = WRITES;
    await old.query(setup![0]);
    for (const write of Object.values(writes))
      expect((await old.query(...write)).rows).toEqual([{ version: '2', json: 'false' }]);
    expect(await everything()).toEqual(before);
  });

  test('the new tables go beside the old, whichever schema comes first in the path', async () => {
    const { pool, store } = await running();
    await pool.query('CREATE SCHEMA test; RESET search_path');
    await store.setup();
    expect((await pool.query(`SELECT FROM pg_tables WHERE schemaname = 'test'`)).rows).toEqual([]);
    expect(await store.list({ limit: 100 })).toEqual(LISTED);
  });

  test("the ledger forgets the release's rows of a chat, through an index", async () => {
    const { pool } = await running();
    const ledger = postgresLedger(pool);
    await ledger.setup();
    const keys = async () => (await pool.query('SELECT key FROM toolhost_ledger ORDER BY 1')).rows;
    const before = await keys();
    const id = 'bbbfee7e-2492-402f-83e4-4b449b92a08b';
    const query = jest.spyOn(pool, 'query');
    await ledger.forget(id);
    const statement = query.mock.calls[0]![0];
    expect(await keys()).toEqual(before.filter(({ key }) => key !== `${id}:toolu_refund_D`));
    expect(await keys()).toHaveLength(before.length - 1);
    await pool.query('SET enable_seqscan = off');
    const plan = await pool.query(`EXPLAIN ${statement}`, [id]);
    expect(JSON.stringify(plan.rows)).toContain('toolhost_ledger_prefix');
  });
});
