import { Pool } from 'pg';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { testStore } from '../conversations/stores/every-store';
import { usePostgres } from './support/postgres';

jest.setTimeout(240_000);
const postgres = usePostgres();
let pool: Pool;
let schemas = 0;

beforeAll(async () => {
  const throughBouncer = await postgres.startBouncer();
  const connectionString = throughBouncer((await postgres.database()).url);
  pool = new Pool({ connectionString, max: 12 }).on('error', () => undefined);
});
afterAll(() => pool?.end());

testStore(async () => {
  const store = postgresStore(pool, { schema: `Chats ${++schemas}` });
  await Promise.all([store.setup(), store.setup()]);
  return store;
});

test('the ledger works behind it, and setup leaves nothing set on any connection', async () => {
  const ledger = postgresLedger(pool, { schema: 'ledger' });
  const many = <T>(work: () => Promise<T>) => Promise.all(Array.from({ length: 12 }, work));
  await many(() => ledger.setup());
  const claims = await many(() => ledger.claim('state:1', { approved: true }, 60_000));
  expect(claims.filter(({ status }) => status === 'claimed')).toHaveLength(1);

  const left = await many(() =>
    pool.query(`SELECT pg_backend_pid() AS pid, current_setting('search_path') AS path, pg_sleep(0.02),
      (SELECT count(*)::int FROM pg_locks WHERE locktype = 'advisory') AS locks`),
  );
  const rows = left.flatMap((result) => result.rows);
  for (const row of rows) expect(row).toMatchObject({ path: '"$user", public', locks: 0 });
  expect(new Set(rows.map(({ pid }) => pid)).size).toBeLessThanOrEqual(3);
});
