import type { ConversationStore, Entry, Lease, Listing } from '../../index';
import { databaseOf } from './pool';
import type { Pool, PostgresOptions } from './pool';
import { SETUP } from './store-setup';
import * as sql from './store-statements';

const NOT_SET_UP =
  "The store's tables are missing, or from an older toolhost. Call store.setup(), or run sql/store-v2.sql from the toolhost package.";

/** The one row with the answer has the tables' version, and each row of a list has a text. */
type Row = { json: string } & ({ version: string; text: null } | { version: null; text: string });

type Listed = Awaited<ReturnType<ConversationStore['list']>>[number];

/** A conversation store that every process on one database shares. */
export interface PostgresStore extends ConversationStore {
  /** Creates the tables if they are missing, or migrates older ones. Any number of processes may call it at once. */
  setup(): Promise<void>;
}

/**
 * Keeps conversations in Postgres, through a `pg` pool or a PGlite. Each method is one statement, so no
 * connection is held during a turn. Call `setup()`, or run `sql/store-v2.sql`, to create the tables.
 *
 * @example
 * ```ts
 * const store = postgresStore(new Pool({ connectionString }));
 * await store.setup();
 * const chat = new Conversations(host, client, { params, store });
 * ```
 */
export function postgresStore(pool: Pool, options: PostgresOptions = {}): PostgresStore {
  const database = databaseOf(pool, options, 'postgresStore', NOT_SET_UP);

  async function ask<Item, Answer = boolean>(
    statement: string,
    ...values: unknown[]
  ): Promise<{ answer: Answer; items: (Item & { text: string })[] }> {
    const rows = await database.rows<Row>(
      statement,
      values.map((value) => value ?? null),
    );
    const head = rows.find(({ version }) => version !== null);
    if (!head || Number(head.version) < sql.VERSION) throw new Error(NOT_SET_UP);
    if (Number(head.version) > sql.VERSION) {
      throw new Error(
        `The store's tables have version ${head.version}, from a newer toolhost. This one reads version ${sql.VERSION}, so upgrade it.`,
      );
    }
    const items = rows.flatMap(({ json, text }) =>
      text === null ? [] : [{ ...(JSON.parse(json) as Item), text: text.slice(1) }],
    );
    return { answer: JSON.parse(head.json) as Answer, items };
  }

  async function askAs(lease: Lease, statement: string, ...values: unknown[]): Promise<boolean> {
    return (await ask(statement, lease.conversationId, lease.name, lease.holder, ...values)).answer;
  }

  return {
    setup: () => database.setUp(SETUP),
    acquire: (lease, ms) => askAs(lease, sql.ACQUIRE, ms),
    renew: (lease, ms) => askAs(lease, sql.RENEW, ms),
    async release(lease) {
      await askAs(lease, sql.RELEASE);
    },
    append(lease, { position, isSnapshot, text, pending, entries = [], listing }) {
      const calls = [pending?.map((call) => call.id), pending?.map((call) => call.text)];
      const beside = valuesOf(entries, listing);
      return askAs(lease, sql.APPEND, ...beside, position, isSnapshot, text, ...calls);
    },
    async read(conversationId, range) {
      const bounds: { after?: number; upTo?: number; limit?: number } = range ?? {};
      const { after, upTo = Number.MAX_SAFE_INTEGER, limit } = bounds;
      const values = [conversationId, after, upTo, limit];
      const { answer, items } = await ask<{ position: number }, string[]>(sql.READ, ...values);
      return { records: items, leases: answer };
    },
    put: (lease, entries, listing) => askAs(lease, sql.PUT, ...valuesOf(entries, listing)),
    async lookUp(conversationId, keys) {
      return (await ask<{ key: string }>(sql.LOOK_UP, conversationId, keys)).items;
    },
    async list({ limit, id, principal, olderThanMs, after }) {
      const values = [limit, principal, olderThanMs, after?.id, after?.updatedAt, id];
      return (await ask<Listed>(sql.LIST, ...values)).items.map(({ text: _, ...listed }) => listed);
    },
    async pending({ limit, principal, after }) {
      const values = [limit, principal, after?.conversationId, after?.id];
      return (await ask<{ requestedAt: number }>(sql.PENDING, ...values)).items;
    },
    delete: (lease) => askAs(lease, sql.DELETE),
  };
}

function valuesOf(entries: Entry[], listing: Listing | undefined): unknown[] {
  // One statement cannot write a row twice, so only the last entry of each key is sent.
  const texts = new Map(entries.map(({ key, text }) => [key, text]));
  return [[...texts.keys()], [...texts.values()], listing?.principal, listing?.title];
}
