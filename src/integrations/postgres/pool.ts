import { checkOptions } from '../../core';
import type { Expectations } from '../../core';

const UNDEFINED_TABLE = '42P01';
const UNDEFINED_COLUMN = '42703';
// Postgres cuts a longer name short, so two of them could mean one schema.
const MAX_NAME_BYTES = 63;

/** A `pg` pool or a PGlite, by shape, so that the types of neither need be installed. */
export interface Pool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

/** The options of `postgresStore` and `postgresLedger`. */
export interface PostgresOptions {
  /** The schema of the tables, which `setup()` creates. Default: the connection's `search_path`. */
  schema?: string;
}

/** Runs statements on our tables, wherever they are. */
export interface Database {
  /** Runs a script that is one `DO` block. */
  setUp(script: string): Promise<void>;
  rows<Row>(statement: string, values: unknown[]): Promise<Row[]>;
}

const EXPECTED = {
  schema: {
    holds: (value) =>
      typeof value === 'string' &&
      /^[^\0\p{Surrogate}]+$/u.test(value) &&
      new TextEncoder().encode(value).length <= MAX_NAME_BYTES,
    as: `the name of a schema, of 1 to ${MAX_NAME_BYTES} bytes`,
  },
} satisfies Expectations;

/**
 * Checks the pool and the options that the function `factory` was given. If a table or a column is
 * missing, the error says `whenMissing`. Nothing is set on a connection, which a pooler may swap.
 */
export function databaseOf(
  pool: Pool,
  options: PostgresOptions,
  factory: string,
  whenMissing: string,
): Database {
  if (typeof pool?.query !== 'function')
    throw new TypeError(`${factory} needs a pg pool or a PGlite: ${factory}(new Pool(…)).`);
  // Only pg's clients have the first method, and only PGlite's transactions the second.
  if ('escapeLiteral' in pool || 'rollback' in pool) {
    throw new TypeError(
      `${factory} was given a single client or a transaction, where a rollback would undo the record that a call has run, and it could run again. Pass the pool or the PGlite itself: ${factory}(pool).`,
    );
  }
  checkOptions(options, EXPECTED, factory);
  const { schema } = options;
  const prefix = schema === undefined ? '' : `"${schema.replaceAll('"', '""')}".`;
  return {
    async setUp(script) {
      await pool.query(schema === undefined ? script : inSchema(script, schema));
    },
    async rows<Row>(statement: string, values: unknown[]) {
      const text = statement.replaceAll(/\btoolhost_/g, (table) => prefix + table);
      try {
        return (await pool.query(text, values)).rows as Row[];
      } catch (cause) {
        const code = (cause as { code?: unknown } | null)?.code;
        if (code !== UNDEFINED_TABLE && code !== UNDEFINED_COLUMN) throw cause;
        throw new Error(whenMissing, { cause });
      }
    },
  };
}

/** A block takes no parameters, so the name goes in as hex digits, which cannot end any quotes. */
function inSchema(script: string, schema: string): string {
  const bytes = new TextEncoder().encode(schema);
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  const name = `convert_from(decode('${hex}', 'hex'), 'UTF8')`;
  return script.replace(
    /^BEGIN$/m,
    `BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('toolhost_schema'));
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = ${name}) THEN
    EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I', ${name});
  END IF;
  PERFORM set_config('search_path', quote_ident(${name}), true);`,
  );
}
