import assert from 'node:assert/strict';
import { Pool } from 'pg';
import type { Conversations } from 'toolhost';
import { inOwnSchema } from '../database';
import { CHATS_AN_OWNER, chatsIn, fill } from '../many-chats';
import { probe } from '../probe';
import type { Purged } from '../probes/purge';
import { duration, verdict, whole } from '../report';
import type { Section, Table } from '../report';
import { interleaved } from '../timing';

const SIZES = [1000, 100_000];
const MAX_RATIO = 2;
const HEAP_MB = 64;
const ROUNDS = 15;
const limit = CHATS_AN_OWNER / 2;

type Query = (chat: Conversations<string>, size: number) => Promise<() => Promise<unknown[]>>;

/** Each gives the call to time, once it has found its place in the list. */
const QUERIES: Record<string, Query> = {
  async "`list`, an owner's first page"(chat) {
    return () => chat.list({ context: 'user-3', limit });
  },
  async "`list`, an owner's last page"(chat) {
    const after = (await chat.list({ context: 'user-3', limit })).at(-1);
    return () => chat.list({ context: 'user-3', limit, after });
  },
  async '`listAll`, from the middle'(chat, size) {
    const after = (await chat.listAll({ limit: size / 2 })).at(-1);
    return () => chat.listAll({ limit, after });
  },
  async '`pending`, first page'(chat) {
    return () => chat.pending({ limit });
  },
  async '`pending`, from the middle'(chat, size) {
    const after = (await chat.pending({ limit: size / 2 })).at(-1);
    return () => chat.pending({ limit, after });
  },
  async "`pending`, an owner's"(chat) {
    return () => chat.pending({ principal: 'user-3', limit });
  },
};

async function timeQueries(pool: Pool, schemas: string[]): Promise<Table> {
  const table = [[`A page of ${limit}`, ...SIZES.map(whole), 'Ratio', 'Target']];
  for (const [name, query] of Object.entries(QUERIES)) {
    const tasks = [];
    for (const [at, schema] of schemas.entries()) {
      const perform = await query(chatsIn(pool, schema), SIZES[at]!);
      assert.equal((await perform()).length, limit, `The page of ${name} is not full.`);
      tasks.push({ perform });
    }
    const times = await interleaved(tasks, ROUNDS);
    const ratio = times[1]! / times[0]!;
    table.push([
      name,
      ...times.map(duration),
      ratio.toFixed(2),
      verdict(MAX_RATIO, ratio <= MAX_RATIO),
    ]);
  }
  return table;
}

async function purgeAll(pool: Pool, schemas: string[]): Promise<Table> {
  const table = [['Purged', 'Time', 'Most heap in use', 'Target']];
  for (const [at, schema] of schemas.entries()) {
    const flags = ['--expose-gc', `--max-old-space-size=${HEAP_MB}`];
    const { count, ms, peakBytes } = probe<Purged>('purge', [schema], flags);
    assert.equal(count, SIZES[at]);
    for (const name of ['conversations', 'records', 'entries', 'pending', 'leases']) {
      const { rows } = await pool.query(`SELECT FROM ${schema}.toolhost_${name} LIMIT 1`);
      assert.equal(rows.length, 0, `The purge left ${name}.`);
    }
    const mb = peakBytes / 2 ** 20;
    table.push([
      whole(count),
      duration(ms),
      `${mb.toFixed(1)} MB`,
      verdict(`${HEAP_MB} MB`, mb <= HEAP_MB),
    ]);
  }
  return table;
}

/** Lists and purges in a small and a large database. */
export const manyConversations: Section = {
  title: 'Many conversations',
  measure: () =>
    inOwnSchema((_, small) =>
      inOwnSchema(async (connectionString, large) => {
        const pool = new Pool({ connectionString });
        const schemas = [small, large];
        try {
          for (const [at, schema] of schemas.entries()) await fill(pool, schema, SIZES[at]!);
          return [await timeQueries(pool, schemas), await purgeAll(pool, schemas)];
        } finally {
          await pool.end();
        }
      }),
    ),
};
