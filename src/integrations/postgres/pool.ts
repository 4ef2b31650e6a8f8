const UNDEFINED_TABLE = '42P01';

/** A `pg` pool or a PGlite, by shape, so that the types of neither need be installed. */
export interface Pool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

/**
 * Checks the pool that the function `factory` was given, and returns a way to run a statement on it
 * for its first row. If a table is missing, the error says `whenMissing`.
 */
export function queryOn(
  pool: Pool,
  factory: string,
  whenMissing: string,
): <Row>(text: string, values: unknown[]) => Promise<Row | undefined> {
  if (typeof pool?.query !== 'function')
    throw new TypeError(`${factory} needs a pg pool or a PGlite: ${factory}(new Pool(…)).`);
  // Only pg's clients have the first method, and only PGlite's transactions the second.
  if ('escapeLiteral' in pool || 'rollback' in pool) {
    throw new TypeError(
      `${factory} was given a single client or a transaction, where a rollback would undo the record that a call has run, and it could run again. Pass the pool or the PGlite itself: ${factory}(pool).`,
    );
  }
  return async <Row>(text: string, values: unknown[]) => {
    try {
      return (await pool.query(text, values)).rows[0] as Row | undefined;
    } catch (cause) {
      if ((cause as { code?: unknown } | null)?.code !== UNDEFINED_TABLE) throw cause;
      throw new Error(whenMissing, { cause });
    }
  };
}
