import type { ConversationStore, Lease } from '../../index';
import { queryOn } from './pool';
import type { Pool } from './pool';
import * as sql from './store-statements';

const NOT_SET_UP =
  "The store's tables are missing. Call store.setup(), or run sql/store-v1.sql from the toolhost package.";

interface AnswerRow {
  version: string;
  json: string;
}

/** A conversation store that every process on one database shares. */
export interface PostgresStore extends ConversationStore {
  /** Creates the tables if they are missing. Any number of processes may call it at once. */
  setup(): Promise<void>;
}

/**
 * Keeps conversations in Postgres, through a `pg` pool or a PGlite. Each method is one statement, so no
 * connection is held during a turn. Call `setup()`, or run `sql/store-v1.sql`, to create the tables.
 *
 * @example
 * ```ts
 * const store = postgresStore(new Pool({ connectionString }));
 * await store.setup();
 * const chat = new Conversations(host, client, { params, store });
 * ```
 */
export function postgresStore(pool: Pool): PostgresStore {
  const query = queryOn(pool, 'postgresStore', NOT_SET_UP);

  async function ask<T>(statement: string, ...values: unknown[]): Promise<T> {
    const row = await query<AnswerRow>(statement, values);
    if (!row) throw new Error(NOT_SET_UP);
    if (Number(row.version) !== sql.VERSION) {
      throw new Error(
        `The store's tables have version ${row.version}, from a newer toolhost. This one reads version ${sql.VERSION}, so upgrade it.`,
      );
    }
    return JSON.parse(row.json) as T;
  }

  function askAs(lease: Lease, statement: string, ...values: unknown[]): Promise<boolean> {
    return ask(statement, lease.conversationId, lease.name, lease.holder, ...values);
  }

  return {
    async setup() {
      await pool.query(sql.SETUP);
    },
    acquire: (lease, ms) => askAs(lease, sql.ACQUIRE, ms),
    renew: (lease, ms) => askAs(lease, sql.RENEW, ms),
    async release(lease) {
      await askAs(lease, sql.RELEASE);
    },
    append(lease, { position, isSnapshot, text, pending }) {
      const ids = pending?.map((call) => call.id) ?? null;
      const texts = pending?.map((call) => call.text) ?? null;
      return askAs(lease, sql.APPEND, position, isSnapshot, text, ids, texts);
    },
    read: (conversationId, from) => ask(sql.READ, conversationId, from === 'snapshot'),
    pending: ({ limit, after }) =>
      ask(sql.PENDING, limit, after?.conversationId ?? null, after?.id ?? null),
    delete: (lease) => askAs(lease, sql.DELETE),
  };
}
