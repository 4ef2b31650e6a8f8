import { readFileSync } from 'node:fs';
import { Conversations } from 'toolhost';
import { postgresStore } from 'toolhost/postgres';
import { fakeClaude } from 'toolhost/testing';
import { dump, fixturePath } from './fixtures';
import { obey, params, shop } from './shop';

/** An empty database, and a way to run a script on it. */
type Empty = () => Promise<{
  pool: Parameters<typeof postgresStore>[0];
  run: (script: string) => Promise<unknown>;
}>;

const inside = (text: string) => JSON.stringify(text).slice(1, -1);
const TABLES = JSON.parse(readFileSync(fixturePath('tables.json'), 'utf8'));

/** The chats in `titles.sql`, by id: the owner, and the title of the first message that was sent. */
export const AWKWARD: Record<string, [principal: string | undefined, title: string]> = {
  spaces: ['ann', 'One two three four'],
  nul: ['a\0b', 'a\0b \\u0000 \u0001\u0002'],
  surrogates: ['\uD83D', 'half \uFFFD and \uFFFD and 😀'],
  backslashes: ['DOMAIN\\nancy "n"\\', 'C:\\new\\table \\" \\ud83d \\'],
  emoji: ['ann', '😀'.repeat(80)],
  escapes: ['ann', '"\\\0\b'.repeat(20)],
  padded: ['ann', `start ${'x'.repeat(74)}`],
  blocks: ['ann', 'Before after'],
  image: ['ann', ''],
  refused: ['ann', 'The second try'],
  lookalike: [undefined, '"principal":["eve"] "messages":[0,[]]'],
};

/** When the release wrote the record of a conversation at a position. */
function writtenAt(id: string, position: number): number {
  const records = TABLES.records.filter((row: any) => row.conversation_id === id);
  return Date.parse(records.at(position).written_at);
}

/** What `tables.sql` must be listed as, the latest first. */
export const LISTED = Object.entries({
  owned: 'ann',
  ownerless: undefined,
  summarised: 'ann',
  'summarised-ownerless': undefined,
  kept: 'bob',
  [inside('ünï "quoted"\\\0')]: '7',
  'mid-call': 'ann',
  failed: 'bob',
  finished: 'bob',
})
  .map(([id, principal]) => {
    const first = TABLES.records.find((row: any) => row.conversation_id === id);
    const { content } = JSON.parse(first.body).snapshot.state.messages[0];
    const title = inside(typeof content === 'string' ? content : content[0].text);
    return { id, principal, title, createdAt: writtenAt(id, 0), updatedAt: writtenAt(id, -1) };
  })
  .sort((a, b) => b.updatedAt - a.updatedAt);

/** The tests of what `setup()` makes of the tables that f438336 wrote. */
export function testMigration(empty: Empty) {
  async function restored(name?: string) {
    const { pool, run } = await empty();
    await run(dump(name));
    return { pool, run, store: postgresStore(pool) };
  }

  describe('the migration of the tables of f438336', () => {
    test('until it has run, the error names it, and afterwards every record is as it was', async () => {
      const { pool, store } = await restored();
      const lease = { conversationId: 'new', name: 'turn', holder: 'test' };
      const rows = async () => [
        (await pool.query('SELECT * FROM toolhost_records ORDER BY 1, 2')).rows,
        (
          await pool.query(
            'SELECT conversation_id, call_id, place, body FROM toolhost_pending ORDER BY 3',
          )
        ).rows,
        (await pool.query('SELECT * FROM toolhost_leases ORDER BY 1, 2')).rows,
      ];
      const before = await rows();
      for (const attempt of [
        () => store.acquire(lease, 1),
        () => store.read('owned'),
        () => store.list({ limit: 1 }),
        () => store.pending({ limit: 1 }),
      ])
        await expect(attempt()).rejects.toThrow('from an older toolhost. Call store.setup()');
      await store.setup();
      await store.setup();
      expect(await rows()).toEqual(before);
    });

    test('chats are listed under their owners, with their titles and real times', async () => {
      const { store } = await restored();
      await store.setup();
      expect(await store.list({ limit: 100 })).toEqual(LISTED);

      const { host } = shop({ hasOwners: true });
      const chat = new Conversations(host, fakeClaude(obey).client, { params, store });
      const bobs = LISTED.filter(({ principal }) => principal === 'bob').map((one) => ({
        ...one,
        principal: undefined,
      }));
      expect(await chat.list({ context: 'bob' })).toEqual(bobs);
      expect(await chat.list({ context: '7' })).toMatchObject([
        { id: 'ünï "quoted"\\\0', title: 'A NUL \0 and a photo.' },
      ]);

      await chat.setOwner('summarised-ownerless', 'carol');
      const { title, createdAt } = LISTED.find(({ id }) => id === 'summarised-ownerless')!;
      expect(await chat.list({ context: 'carol' })).toMatchObject([{ title, createdAt }]);
      expect(await chat.pending({ principal: 'carol' })).toHaveLength(1);
    });

    test('a pending call has its owner, and the time of the record that asked for approval', async () => {
      const { store } = await restored();
      await store.setup();
      const calls = await store.pending({ limit: 100 });
      expect(calls).toHaveLength(7);
      for (const { text, requestedAt } of calls) {
        const { conversationId, id } = JSON.parse(text);
        let isAsked = false;
        const asking = TABLES.records.find((row: any) => {
          if (row.conversation_id !== inside(conversationId)) return false;
          JSON.parse(row.body, (_, one) => {
            isAsked ||= one?.shown !== undefined && (one.alias ?? one.block.id) === id;
            return one;
          });
          return isAsked;
        });
        expect([conversationId, requestedAt]).toEqual([
          conversationId,
          Date.parse(asking.written_at),
        ]);
      }
      const anns = await store.pending({ limit: 100, principal: 'ann' });
      expect(anns.map(({ text }) => JSON.parse(text).conversationId)).toEqual([
        'owned',
        'summarised',
      ]);
    });

    test('any text in an owner or a first message comes through', async () => {
      const { store } = await restored('titles.sql');
      await store.setup();
      const read = (text?: string) => text && JSON.parse(`"${text}"`);
      const listed = await store.list({ limit: 100 });
      expect(
        Object.fromEntries(listed.map((one) => [one.id, [read(one.principal), read(one.title)]])),
      ).toEqual(AWKWARD);
      for (const [id, [principal]] of Object.entries(AWKWARD)) {
        const own = await store.list({ limit: 100, principal: principal && inside(principal) });
        expect(own.map((one) => one.id)).toContain(id);
      }
    });

    test('an owner that a later patch set is found', async () => {
      const { run, store } = await restored();
      await run(`
        INSERT INTO toolhost_records
        SELECT 'ownerless', max(position) + 1, false, '{"v":1,"patch":{"state":{"principal":["c\\u0000"]}}}'
        FROM toolhost_records WHERE conversation_id = 'ownerless'`);
      await store.setup();
      const page = { limit: 100, principal: inside('c\0') };
      expect(await store.list(page)).toMatchObject([{ id: 'ownerless' }]);
      expect(await store.pending(page)).toHaveLength(1);
    });

    test('a first message that a patch replaced, or a damaged record, does not stop it', async () => {
      const { run, store } = await restored();
      await run(`
        UPDATE toolhost_records SET body = left(body, 50) WHERE conversation_id = 'summarised' AND position = 0;
        INSERT INTO toolhost_records VALUES
          ('finished', 99, false, '{"v":1,"patch":{"state":{"messages":[0,[{"content":"Instead"}]]}}}')`);
      await store.setup();
      expect(await store.list({ limit: 1, id: 'summarised' })).toMatchObject([
        { principal: 'ann', title: '' },
      ]);
      expect(await store.list({ limit: 1, id: 'finished' })).toMatchObject([
        { principal: 'bob', title: 'Instead' },
      ]);
    });

    test('one that fails half way changes nothing, and can be run again', async () => {
      const { pool, run, store } = await restored();
      await run(`
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''Out of disk.''; END';
        CREATE TRIGGER fail BEFORE UPDATE ON toolhost_pending EXECUTE FUNCTION fail()`);
      await expect(store.setup()).rejects.toThrow('Out of disk.');
      const left = `SELECT version, to_regclass('toolhost_conversations') AS added FROM toolhost_store_version`;
      expect((await pool.query(left)).rows).toEqual([{ version: 1, added: null }]);
      await run('DROP FUNCTION fail CASCADE');
      await store.setup();
      expect(await store.list({ limit: 100 })).toEqual(LISTED);
    });

    test('it gives the tables that a new database gets', async () => {
      const { pool, store } = await restored();
      await store.setup();
      await postgresStore(pool, { schema: 'fresh' }).setup();
      const shapeOf = async (schema: string) => {
        const { rows } = await pool.query(
          `SELECT replace(line, $1 || '.', '') AS line FROM (
            SELECT concat_ws(' ', table_name, column_name, data_type, datetime_precision, collation_name, is_nullable, column_default)
            FROM information_schema.columns WHERE table_schema = $1
            UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = $1
            UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = $1::text::regnamespace
          ) AS lines (line) WHERE line NOT LIKE '%toolhost_ledger%' ORDER BY 1`,
          [schema],
        );
        return rows;
      };
      expect(await shapeOf('public')).toEqual(await shapeOf('fresh'));
    });

    test('a delete afterwards leaves nothing of a chat', async () => {
      const { pool, run, store } = await restored();
      await store.setup();
      await run('UPDATE toolhost_leases SET ends_at = least(ends_at, now())');
      for (const { id } of LISTED) {
        const lease = { conversationId: id, name: 'turn', holder: 'test' };
        await store.acquire(lease, 60_000);
        await store.delete(lease);
        await store.release(lease);
      }
      for (const table of ['conversations', 'records', 'pending', 'leases'])
        expect((await pool.query(`TABLE toolhost_${table}`)).rows).toEqual([]);
    });
  });
}
