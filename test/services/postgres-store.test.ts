import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Pool } from 'pg';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { desk, resultsIn, saidIn } from '../conversations/stores/desk';
import { testStore } from '../conversations/stores/every-store';
import { rejection, sleep } from '../support/conversation';
import { ROOT, runExample, succeed } from '../support/processes';
import { until } from './support/children';
import { usePostgres } from './support/postgres';

jest.setTimeout(240_000);
const postgres = usePostgres();
const published = readFileSync(path.join(ROOT, 'sql/store-v2.sql'), 'utf8');
const fixture = readFileSync(path.join(__dirname, 'fixtures/store-v1.sql'), 'utf8');

const leaseOf = (holder: string) => ({ conversationId: 'c', name: 'turn', holder });
const FIRST = { position: 0, text: 'first', isSnapshot: true };

async function setUp() {
  const { pool, url } = await postgres.database();
  const store = postgresStore(pool);
  await store.setup();
  return { pool, url, store };
}

testStore(async () => (await setUp()).store);

describe('the fence, with a statement held open', () => {
  /** Runs `first` up to its commit, starts `second`, and commits once that waits for a lock. */
  async function overlap<T>(pool: Pool, first: (client: any) => unknown, second: () => Promise<T>) {
    const client = await pool.connect();
    await client.query('BEGIN');
    // The store refuses a client, for the very reason that this test wants one.
    await first({ query: client.query.bind(client) });
    let hasEnded = false;
    const later = second().finally(() => (hasEnded = true));
    const locks = () => pool.query('SELECT FROM pg_locks WHERE NOT granted');
    await until(async () => hasEnded || (await locks()).rows.length > 0);
    const hasWaited = !hasEnded;
    await client.query('COMMIT').finally(() => client.release());
    return { hasWaited, result: await later };
  }

  const writes = {
    append: (pool: Pool) =>
      postgresStore(pool).append(leaseOf('old'), { position: 1, text: 'next', isSnapshot: false }),
    delete: (pool: Pool) => postgresStore(pool).delete(leaseOf('old')),
  };

  async function withLapsedLease() {
    const { pool, store } = await setUp();
    await store.acquire(leaseOf('old'), 0);
    await store.append(leaseOf('old'), FIRST);
    return { pool, store };
  }

  test.each(Object.entries(writes))('a takeover waits for %s', async (_, write) => {
    const { pool, store } = await withLapsedLease();
    expect(await overlap(pool, write, () => store.acquire(leaseOf('new'), 60_000))).toEqual({
      hasWaited: true,
      result: true,
    });
  });

  test.each(Object.entries(writes))('%s waits for a takeover, and is refused', async (_, write) => {
    const { pool, store } = await withLapsedLease();
    const takeOver = (client: Pool) => postgresStore(client).acquire(leaseOf('new'), 60_000);
    expect(await overlap(pool, takeOver, () => write(pool))).toEqual({
      hasWaited: true,
      result: false,
    });
    expect((await store.read('c', { after: -1 })).records).toEqual([
      { position: 0, text: 'first' },
    ]);
  });

  describe.each([
    ['put under the same lease', 'turn', true],
    ["put under a call's lease", 'call', true],
    ['append', 'turn', false],
  ])('%s', (_, name, isPut) => {
    const lease = { ...leaseOf('old'), name };
    const entries = [{ key: 'k', text: 'secret' }];
    const next = {
      position: 1,
      text: 'next',
      isSnapshot: false,
      pending: [{ id: 'x', text: 'x' }],
    };
    const write = (pool: Pool) =>
      isPut
        ? postgresStore(pool).put(lease, entries)
        : postgresStore(pool).append(lease, { ...next, entries });

    test.each(['before', 'after'])('leaves nothing if it begins just %s a delete', async (when) => {
      const { pool, store } = await withLapsedLease();
      await store.acquire(lease, 60_000);
      const [first, second] = when === 'before' ? [write, writes.delete] : [writes.delete, write];
      expect((await overlap(pool, first, () => second(pool))).hasWaited).toBe(true);
      for (const table of ['conversations', 'records', 'entries', 'pending'])
        expect((await pool.query(`TABLE toolhost_${table}`)).rows).toEqual([]);
    });
  });

  test('put leaves nothing under a lease that was taken while a delete was under way', async () => {
    const { pool, store } = await withLapsedLease();
    const lease = { ...leaseOf('new'), name: 'call' };
    const put = async () =>
      (await store.acquire(lease, 60_000)) && store.put(lease, [{ key: 'k', text: 'secret' }]);
    expect(await overlap(pool, writes.delete, put)).toEqual({ hasWaited: true, result: true });
    expect((await pool.query('TABLE toolhost_entries')).rows).toEqual([]);
  });

  test('a takeover waits for a late renewal, and is refused', async () => {
    const { pool, store } = await withLapsedLease();
    const renew = (client: Pool) => postgresStore(client).renew(leaseOf('old'), 60_000);
    expect(await overlap(pool, renew, () => store.acquire(leaseOf('new'), 60_000))).toEqual({
      hasWaited: true,
      result: false,
    });
  });
});

test("a lease goes by the database's clock", async () => {
  const { store } = await setUp();
  await store.acquire(leaseOf('one'), 60_000);
  const now = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  const seen = [
    await store.acquire(leaseOf('other'), 1),
    (await store.read('c', { after: -1 })).leases,
  ];
  now.mockRestore();
  expect(seen).toEqual([false, ['turn']]);
});

test("the app's type parsers do not change what is read", async () => {
  const { url } = await setUp();
  const types = { getTypeParser: (id: number) => (id === 25 ? String : () => 'parsed') };
  const pool = new Pool({ connectionString: url, types: types as any });
  const { chat, messagesOf } = desk(postgresStore(pool));
  await chat.send('c', 'refund A');
  const seen = [saidIn(await messagesOf('c')), (await chat.pending()).length];
  await pool.end();
  expect(seen).toEqual([['refund A'], 1]);
});

test('while Postgres is down a send says so, and a result from then is stored once it is back', async () => {
  const { store } = await setUp();
  const { chat, tools, messagesOf } = desk(store);
  const finish = tools.hold();
  const payment = rejection(chat.send('c', 'pay A'));
  await until(() => tools.ran.length > 0);
  await postgres.stop('SIGQUIT');
  finish();
  const errors = [await payment, await rejection(chat.send('c', 'Hello?'))];
  await postgres.start();
  for (const { code, message } of errors) {
    expect(code).toBe('STORE_DOWN');
    expect(message).toMatch(/^The conversation store failed: .*ECONNREFUSED/);
  }

  await chat.send('c', 'Hello again?');
  await chat.close();
  const messages = await messagesOf('c');
  expect(saidIn(messages)).toEqual(['pay A', 'Hello again?']);
  expect(resultsIn(messages)).toEqual(['Paid A']);
});

describe('the tables', () => {
  test('setup runs the published file, from many connections at once', async () => {
    const { pool } = await postgres.database();
    const query = jest.spyOn(pool, 'query');
    await Promise.all(Array.from({ length: 16 }, () => postgresStore(pool).setup()));
    expect(query).toHaveBeenLastCalledWith(published);
    expect(await postgresStore(pool).pending({ limit: 1 })).toEqual([]);
  });

  test('a role with the documented rights can set up and chat', async () => {
    const { pool, url } = await setUp();
    await pool.query(`
      CREATE ROLE app;
      GRANT SELECT ON toolhost_store_version TO app;
      GRANT SELECT, INSERT, UPDATE, DELETE ON toolhost_leases, toolhost_conversations TO app;
      GRANT SELECT, INSERT, UPDATE ON toolhost_entries, toolhost_pending TO app;
      GRANT SELECT, INSERT ON toolhost_records TO app`);
    const limited = new Pool({ connectionString: url, options: '-c role=app' });
    const store = postgresStore(limited);
    const { chat } = desk(store);
    try {
      await store.setup();
      const { pending } = await chat.send('c', 'refund A');
      expect(await chat.decide('c', { [pending[0]!.id]: true })).toMatchObject({ status: 'done' });
      await chat.delete('c');
    } finally {
      await limited.end();
    }
  });

  test.each([
    'DROP SCHEMA public CASCADE; CREATE SCHEMA public',
    'DROP TABLE toolhost_pending',
    'TRUNCATE toolhost_store_version',
  ])('after %s the error names setup, which mends it', async (damage) => {
    const { pool, store } = await setUp();
    await pool.query(damage);
    const { chat, claude } = desk(store);
    await expect(chat.send('c', 'Hello.')).rejects.toThrow(
      'Call store.setup(), or run sql/store-v2.sql',
    );
    expect(claude.requests).toEqual([]);
    await store.setup();
    expect(await chat.send('c', 'Hello.')).toMatchObject({ text: 'Noted.' });
    await chat.close();
  });

  test('those of a newer version are neither read nor written', async () => {
    const { pool, store } = await setUp();
    const lease = leaseOf('one');
    await store.acquire(lease, 60_000);
    await store.append(lease, FIRST);
    await pool.query('UPDATE toolhost_store_version SET version = 3');
    await store.setup();
    const everything = async () =>
      (await pool.query('SELECT * FROM toolhost_leases, toolhost_records, toolhost_conversations'))
        .rows;
    const before = await everything();
    await sleep(5);
    for (const attempt of [
      () => store.acquire({ ...lease, name: 'other' }, 1),
      () => store.renew(lease, 1),
      () => store.append(lease, { ...FIRST, position: 1 }),
      () => store.put(lease, [], { title: 'new' }),
      () => store.lookUp('c', ['k']),
      () => store.list({ limit: 1 }),
      () => store.delete(lease),
      () => store.release(lease),
      () => store.read('c', { after: -1 }),
      () => store.pending({ limit: 1 }),
    ]) {
      await expect(attempt()).rejects.toThrow('version 3, from a newer toolhost');
    }
    expect(await everything()).toEqual(before);
  });

  test('a conversation that version 1 stored is opened, and goes on', async () => {
    const { pool } = await postgres.database();
    await pool.query(fixture);
    const store = postgresStore(pool);
    await store.setup();
    const { chat, claude, tools, messagesOf } = desk(store);
    const said = ['pay A\0', 'ship B', 'refund C', 'Any news?', 'refund D'];

    const { messages, pending, running } = (await chat.get('chat-1'))!;
    expect(saidIn(messages)).toEqual(said);
    expect(pending).toMatchObject([{ name: 'refund', input: { order: 'C' } }]);
    expect(await chat.pending()).toEqual([
      {
        ...pending[0],
        conversationId: 'chat-1',
        principal: 'ann',
        requestedAt: expect.any(Number),
      },
    ]);
    const declined = messages.flatMap(({ content }): any => content).findLast((one) => one.name);
    await expect(chat.decide('chat-1', { [declined.id]: true })).rejects.toMatchObject({
      code: 'ALREADY_DECIDED',
    });
    await expect(chat.get('chat-1', { context: 'bob' })).rejects.toMatchObject({
      code: 'NOT_OWNER',
    });

    await chat.send('chat-1', 'pay A\0', { messageId: 'message-0' });
    await chat.decide('chat-1', { [pending[0]!.id]: true });
    await chat.complete('chat-1', running.find(({ name }) => name === 'ship')!.id, 'Shipped B');
    await chat.send('chat-1', 'Thanks.');

    const after = await messagesOf('chat-1');
    expect(saidIn(after)).toEqual([...said, 'Thanks.']);
    expect(resultsIn(after)).toEqual([
      'Paid A\0',
      expect.stringContaining('Not that one.'),
      'Refunded C',
      'Shipped B',
    ]);
    expect(tools.ran).toEqual(['refund C']);
    expect(await chat.pending()).toEqual([]);
    const request = JSON.stringify(claude.requests.at(-1));
    expect(request).toContain('They have chatted.');
    expect(request).not.toContain('Paid A');
  });
});

describe('a schema', () => {
  test.each(['Chats', `a"; DROP TABLE x; --'\\`, '$$ $& $1 toolhost_ é'])(
    'named %s holds all the tables, apart from those of others',
    async (schema) => {
      const { pool, store: other } = await setUp();
      const [store, ledger] = [postgresStore(pool, { schema }), postgresLedger(pool, { schema })];
      await expect(store.list({ limit: 1 })).rejects.toThrow('Call store.setup()');
      await Promise.all(Array.from({ length: 12 }, (_, at) => (at % 2 ? store : ledger).setup()));
      const { chat } = desk(store);
      await chat.send('c', 'refund A');
      expect(await chat.pending()).toHaveLength(1);
      expect(await other.list({ limit: 1 })).toEqual([]);
      expect(await ledger.claim('a:1', { approved: true }, 1)).toEqual({ status: 'claimed' });
      const tables = await pool.query('SELECT FROM pg_tables WHERE schemaname = $1', [schema]);
      expect(tables.rows).toHaveLength(7);
    },
  );

  test.each(['', 'é'.repeat(32), 'a\0', '\uD83D', 5])('cannot be named %j', (schema: any) => {
    const pool = { query: jest.fn() };
    expect(() => postgresStore(pool, { schema })).toThrow('the name of a schema');
    expect(() => postgresLedger(pool, { schema })).toThrow('the name of a schema');
  });
});

test('a connection string is not taken for a pool', () => {
  expect(() => postgresStore('postgres://127.0.0.1' as any)).toThrow('needs a pg pool');
});

test('the webhook example finishes its call in another process', async () => {
  const { url } = await postgres.database();
  const { code, stdout, stderr } = await runExample('webhook', [], { env: { DATABASE_URL: url } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const [, first, second] = /its way\. \(process (\d+)[^]*orders\.csv \(process (\d+)/.exec(
    stdout,
  )!;
  expect(first).not.toBe(second);
  expect(stdout).toContain('Messages stored: 6. Calls open: 0.');
});

test('in the benchmark, 1,000 conversations in mid-turn share 10 connections', async () => {
  const { url } = await postgres.database();
  await succeed(path.join(ROOT, 'node_modules/.bin/tsc'), ['-p', 'bench']);
  const printed = await succeed(process.execPath, ['build/bench/main.js', 'pool'], {
    env: { BENCH_DATABASE_URL: url },
  });
  expect(printed.match(/[\d,]+: \w+/g)).toEqual(['1,000: met', '1,000: met', '10: met']);
});

test('a client, whose transaction could be rolled back, is refused', async () => {
  const client = await (await postgres.database()).pool.connect();
  client.release();
  expect(() => postgresStore(client)).toThrow(/a rollback would undo.*postgresStore\(pool\)/);
  expect(() => postgresLedger(client)).toThrow(/a rollback would undo.*postgresLedger\(pool\)/);
});
