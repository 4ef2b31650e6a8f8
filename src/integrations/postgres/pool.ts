const UNDEFINED_TABLE = '42P01';

/** A `pg` pool or a PGlite, by shape, so that the types of neither need be installed. */
export interface Pool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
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
