const UNDEFINED_TABLE = '42P01';

/** A `pg` pool or a PGlite, by shape, so that the types of neither need be installed. */
export interface Pool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

/** Throws if `pool` is one connection, which may be in a transaction. `factory` was given it. */
export function refuseConnection(pool: Pool, factory: string): void {
  // Only pg's clients have the first method, and only PGlite's transactions the second.
  if ('escapeLiteral' in pool || 'rollback' in pool) {
    throw new TypeError(
      `${factory} was given a single client or a transaction, where a rollback would undo the record that a call has run, and it could run again. Pass the pool or the PGlite itself: ${factory}(pool).`,
    );
  }
}

/** Runs a statement and gives its rows. If a table is missing, the error says `whenMissing`. */
export async function rowsOf<Row>(
  pool: Pool,
  text: string,
  values: unknown[],
  whenMissing: string,
): Promise<Row[]> {
  try {
    return (await pool.query(text, values)).rows as Row[];
  } catch (cause) {
    if ((cause as { code?: unknown } | null)?.code !== UNDEFINED_TABLE) throw cause;
    throw new Error(whenMissing, { cause });
  }
}
