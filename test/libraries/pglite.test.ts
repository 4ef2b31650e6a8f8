import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { runInThisContext } from 'node:vm';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { desk, resultsIn } from '../conversations/stores/desk';
import { testStore } from '../conversations/stores/every-store';
import { restored } from '../releases/fixtures';
import { testMigration } from '../releases/migration';
import { testStoredData } from '../releases/stored-data';
import { ROOT } from '../support/processes';

// PGlite calls import(), which Jest's loader does not allow, so Node's own loads it.
const { createRequire } = runInThisContext('process').getBuiltinModule('node:module');
const { PGlite } = createRequire(__filename)('@electric-sql/pglite');

const folder = mkdtempSync(path.join(tmpdir(), 'toolhost-pglite-'));
let database: any;

beforeAll(async () => (database = await PGlite.create(folder)), 180_000);
beforeEach(() => database.exec('DROP SCHEMA public CASCADE; CREATE SCHEMA public'));
afterAll(async () => {
  await database?.close();
  rmSync(folder, { recursive: true, force: true });
});

async function emptyStore() {
  const store = postgresStore(database);
  await store.setup();
  return store;
}

testStore(emptyStore);
testStoredData(() => restored(database, (sql) => database.exec(sql)));

testMigration(async () => ({ pool: database, run: (sql) => database.exec(sql) }));

test('the tables can have a schema of their own', async () => {
  const store = postgresStore(database, { schema: 'My chats' });
  await store.setup();
  await desk(store).chat.send('c', 'Hello.');
  const { rows } = await database.query(
    'SELECT conversation_id FROM "My chats".toolhost_conversations',
  );
  expect(rows).toEqual([{ conversation_id: 'c' }]);
  await expect(postgresStore(database).list({ limit: 1 })).rejects.toThrow('Call store.setup()');
});

test('a conversation goes on after its folder is closed and opened again', async () => {
  const before = desk(await emptyStore());
  await before.chat.send('c', 'refund A');
  await before.chat.close();
  await database.close();

  database = await PGlite.create(folder);
  const { chat, messagesOf } = desk(postgresStore(database));
  const [call] = await chat.pending();
  await chat.decide('c', { [call!.id]: true });
  expect(resultsIn(await messagesOf('c'))).toEqual(['Refunded A']);
});

test('missing tables are named, and the published file creates them', async () => {
  const { chat } = desk(postgresStore(database));
  await expect(chat.send('c', 'Hello.')).rejects.toThrow('Call store.setup()');
  await database.exec(readFileSync(path.join(ROOT, 'sql/store-v2.sql'), 'utf8'));
  expect(await chat.send('c', 'Hello.')).toMatchObject({ text: 'Noted.' });
});

test('the ledger runs on it too, and counts what it prunes', async () => {
  const ledger = postgresLedger(database);
  await ledger.setup();
  expect(await ledger.claim('key', { approved: true }, 0)).toEqual({ status: 'claimed' });
  await database.exec("UPDATE toolhost_ledger SET lease_ends_at = now() - interval '1 hour'");
  expect(await ledger.prune({ olderThanMs: 1000 })).toBe(1);
});

test('a transaction, which could be rolled back, is refused', () =>
  database.transaction(async (transaction: any) => {
    expect(() => postgresStore(transaction)).toThrow('Pass the pool or the PGlite itself');
    expect(() => postgresLedger(transaction)).toThrow('Pass the pool or the PGlite itself');
  }));
